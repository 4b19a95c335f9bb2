import { Agent } from "wayform";
import { ScriptedProvider } from "wayform/testing";
import { NOW, object, text } from "../support/bot.js";

export const FORM = {
  name: "Form",
  schema: object({ name: text, email: { type: "string", format: "email" }, comment: text }),
  routes: [
    {
      id: "contact",
      title: "Contact",
      steps: [
        { id: "name", prompt: "Your name?", collect: ["name"] },
        { id: "email", prompt: "Your email?", collect: ["email"] },
        { id: "comment", prompt: "Any comment?", collect: ["comment"] },
      ],
    },
  ],
};

/** One worker, whose model gives `answer`. */
export function worker(persistence, answer: (request) => unknown = () => ({}), options = {}) {
  const provider = new ScriptedProvider(async (request) => (await answer(request)) ?? {});
  const agent = new Agent({ ...FORM, now: () => NOW, provider, persistence, ...options });
  const say = (message, params = {}) => agent.respond({ sessionId: "s", message, ...params });
  const said = async (id = "s") =>
    (await agent.sessions.history(id)).flatMap(({ role, content }) => (role === "user" ? content : []));
  return { agent, provider, sessions: agent.sessions, say, said };
}

/** Holds up whoever calls `pass` until `open` is called. `reached` settles when the first one is there. */
export function gate() {
  let open = () => {};
  let arrive = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  const reached = new Promise<void>((resolve) => {
    arrive = resolve;
  });
  const pass = () => {
    arrive();
    return opened;
  };
  return { open, reached, pass };
}

/** An adapter whose every call goes through `around(method, call, ...arguments)`. */
export function intercept(adapter, around) {
  const wrap =
    (method) =>
    async (...args) =>
      around(method, () => adapter[method](...args), ...args);
  return Object.fromEntries(["read", "write", "history", "list", "delete"].map((method) => [method, wrap(method)]));
}

export const isCommit = (method, change) => method === "write" && change.record.leasedUntil === 0;

export const failure = (promise) =>
  promise.then(
    () => undefined,
    (error) => error,
  );
