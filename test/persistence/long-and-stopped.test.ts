import Database from "libsql";
import { expect, test } from "vitest";
import { Agent, MemoryAdapter, SQLiteAdapter } from "wayform";
import { ScriptedProvider } from "wayform/testing";
import { messagesOf, NOW, object, text } from "../support/bot.js";
import { FORM, failure, intercept } from "./form.js";

test("2,000 turns cost no more each than 100, and an early value outlives the window", {
  timeout: 120_000,
}, async () => {
  const db = new Database(":memory:");
  let cost = { read: 0, written: 0, prompted: 0 };
  let next = {};
  let prompt = "";
  const adapter = intercept(new SQLiteAdapter({ db }), async (_method, call, ...args) => {
    const result = await call();
    cost.written += JSON.stringify(args).length;
    cost.read += JSON.stringify(result ?? null).length;
    return result;
  });
  const stream = (request) => {
    prompt = messagesOf(request);
    cost.prompted += prompt.length;
    return new ScriptedProvider([next]).stream(request);
  };
  const agent = new Agent({
    name: "Support",
    now: () => NOW,
    provider: { name: "script", model: "script", stream },
    persistence: { adapter },
    schema: object({ accountId: text, topic: text, detail: text }),
    routes: [
      { id: "login", title: "Log in", steps: [{ id: "account", prompt: "Which account?", collect: ["accountId"] }] },
      {
        id: "ask",
        title: "Ask",
        steps: ["topic", "detail"].map((id) => ({ id, prompt: `Your ${id}?`, collect: [id] })),
      },
    ],
  });
  const say = (message, answer) => {
    next = answer;
    cost = { read: 0, written: 0, prompted: 0 };
    return agent.respond({ sessionId: "s", message, messageId: crypto.randomUUID() });
  };
  await say("my account is A-17", { route: "login", values: { accountId: "A-17" } });
  const costs = [];
  let resets = 0;
  for (let turn = 2; turn <= 2001; turn++) {
    const isReset = turn % 400 === 50;
    const { session } = await say(
      `remark number ${turn}.`,
      isReset ? { act: "restart" } : { route: "ask", values: { topic: `t${turn}` } },
    );
    if (isReset && session.data.topic === undefined) resets++;
    costs[turn] = cost;
  }
  expect(resets).toBe(5);
  for (const kind of Object.keys(cost)) expect(costs[2000][kind]).toBeLessThan(costs[100][kind] * 1.1);
  expect([prompt.includes("number 1991."), prompt.includes("number 1990.")]).toEqual([true, false]);
  expect((await agent.sessions.get("s")).data.accountId).toBe("A-17");
  const rows = () =>
    ["sessions", "messages"].map((table) => db.prepare(`SELECT count(*) AS n FROM wayform_${table}`).all()[0].n);
  expect(rows()).toEqual([1, 4002]);
  await agent.sessions.delete("s");
  expect(rows()).toEqual([0, 0]);
});

const REPLY = `You are on the list. ${"We will write to you when there is news. ".repeat(8)}Your name?`;

/** The user gives an email address, a tool finishes, and the reply starts to stream. */
function signUp() {
  const adapter = new MemoryAdapter();
  const keys = [];
  const subscribe = {
    id: "subscribe",
    description: "Subscribe",
    handler: async ({ idempotencyKey, updateData }) => {
      keys.push(idempotencyKey);
      await updateData({ comment: "subscribed" });
      return "done";
    },
  };
  const script = (request) =>
    request.messages.some(({ role }) => role === "tool")
      ? { values: { email: "ann@example.com" }, message: REPLY }
      : { toolCalls: [{ name: "subscribe" }] };
  const provider = new ScriptedProvider(script, { chunkSize: 8 });
  const agent = new Agent({ ...FORM, provider, tools: [subscribe], persistence: { adapter } });
  // It waits for no one, so it fails if the session is still held.
  const other = agent.with({ persistence: { adapter, maxWaitMs: 0 } });
  const params = { sessionId: "s", message: "sign up ann@example.com", messageId: "m" };
  return { agent, other, provider, keys, params };
}

test.each(["an abort", "leaving the loop"])(
  "%s stops the model, and saves the turn so far as interrupted",
  async (how) => {
    const { agent, other, provider, keys, params } = signUp();
    const stop = new AbortController();
    const seen = [];
    const read = async () => {
      for await (const { delta } of agent.respondStream({ ...params, signal: stop.signal })) {
        if (seen.push(delta) < 5) continue;
        if (how === "an abort") stop.abort();
        else break;
      }
    };
    expect((await failure(read()))?.code).toBe(how === "an abort" ? "aborted" : undefined);
    expect(provider.requests.at(-1).signal.aborted).toBe(true);
    const [message, reply, ...rest] = await other.sessions.history("s");
    expect([message, reply.interrupted, rest]).toEqual([{ role: "user", content: params.message }, true, []]);
    expect([reply.content.startsWith(seen.join("")), reply.content.length < REPLY.length / 2]).toEqual([true, true]);
    expect((await other.sessions.get("s")).data).toEqual({ email: "ann@example.com", comment: "subscribed" });
    expect((await other.respond(params)).error).toBeUndefined();
    expect(keys).toHaveLength(1);
  },
);

test("after a dropped connection, a consumer that keeps draining saves the whole reply for later", async () => {
  const { agent, other, keys, params } = signUp();
  const delivered = [];
  for await (const { delta } of agent.respondStream(params)) if (delivered.length < 5) delivered.push(delta);
  expect(delivered.join("").length).toBeLessThan(REPLY.length);
  expect((await other.sessions.history("s")).at(-1)).toEqual({ role: "assistant", content: REPLY });
  expect([(await other.respond(params)).message, keys.length]).toEqual([REPLY, 1]);
  expect((await other.sessions.update("s", {})).data.email).toBe("ann@example.com");
});
