import { MemoryAdapter } from "wayform";

/** A model answer that calls tools, each given as a name or as `[name, arguments]`. */
export const calling = (...calls) => ({
  toolCalls: calls.map((call) => (typeof call === "string" ? { name: call } : { name: call[0], arguments: call[1] })),
});

/** A tool that keeps the arguments and the idempotency key of each run in `runs`. */
export function spy(id, { handler = () => "done", ...options } = {}) {
  const runs = [];
  const record = (toolContext, args) => {
    runs.push({ args, key: toolContext.idempotencyKey });
    return handler(toolContext, args, runs.length);
  };
  return { id, ...options, handler: record, runs };
}

export const resultsOf = (response) => response.toolCalls.map(({ result }) => result);

export const offeredIn = (request) => request.tools.map(({ name }) => name);

export function latch() {
  let open;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

/** Gives a function that waits until `count` callers wait, which shows concurrency without a clock. */
export function meeting(count) {
  const { open, opened } = latch();
  let present = 0;
  return () => {
    if (++present === count) open();
    return opened;
  };
}

export function eventsOf(agent) {
  const events = [];
  agent.addEventListener((event) => events.push(event));
  return events;
}

/** Whether each tool call is followed by exactly its result, as every vendor demands. */
export function isPaired({ messages }) {
  let owed = [];
  for (const message of messages) {
    if (message.role === "tool" ? owed.shift() !== message.toolCallId : owed.length > 0) return false;
    if (message.toolCalls) owed = message.toolCalls.map(({ id }) => id);
  }
  return owed.length === 0;
}

/** One store, and a worker's line to it that can be cut: from then on that worker saves nothing, as if it had died. */
export function crashable() {
  const adapter = new MemoryAdapter();
  let isDead = false;
  const doomed = new Proxy(adapter, {
    get: (target, method) =>
      typeof target[method] === "function"
        ? (...args) => (isDead ? Promise.reject(new Error("The worker is gone")) : target[method](...args))
        : target[method],
  });
  return {
    doomed: { adapter: doomed, leaseMs: 300 },
    survivor: { adapter, leaseMs: 300 },
    crash: () => {
      isDead = true;
    },
  };
}
