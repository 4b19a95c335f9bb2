import { fork } from "node:child_process";
import { once } from "node:events";

export interface Subprocess<Question, Answer> {
  /** One question at a time. */
  ask(question: Question): Promise<Answer>;
  stop(): Promise<void>;
}

/** Runs a module that calls `answerParent` in a process of its own, with its own heap, JIT and promise hooks. */
export async function startSubprocess<Question, Answer>(
  module: URL,
  args: readonly string[],
): Promise<Subprocess<Question, Answer>> {
  // LangChain would otherwise send traces wherever the user's shell points it.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^LANG(SMITH|CHAIN)_/.test(name)));
  const execArgv = [...process.execArgv, "--expose-gc"];
  const child = fork(module, args, { env, execArgv, serialization: "advanced" });
  const exited = once(child, "exit");
  const next = async () => {
    const died = exited.then(([code, signal]) => Promise.reject(new Error(`A subprocess ended (${signal ?? code}).`)));
    const [message] = await Promise.race([once(child, "message"), died]);
    return message as Answer;
  };
  await next();
  return {
    ask: (question) => {
      child.send([question]);
      return next();
    },
    stop: async () => {
      if (child.connected) child.disconnect();
      await exited;
    },
  };
}

/** Answers the parent's questions, and ends with it. */
export function answerParent<Question, Answer>(answer: (question: Question) => Answer | Promise<Answer>): void {
  process.on("message", async ([question]: [Question]) => process.send?.(await answer(question)));
  process.on("disconnect", () => process.exit());
  process.send?.("ready");
}
