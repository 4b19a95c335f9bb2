import { createHash } from "node:crypto";
import type { ToolContext, ValidationError } from "../../definition/tool.js";
import { copyJson, isRecord, type Values } from "../../definition/values.js";
import { WayformError } from "../../errors.js";
import { CallRunner, signatureOf } from "../../tools/call-runner.js";
import type { ToolHost } from "../../tools/loop-types.js";
import { defuse } from "../../understanding/situation.js";
import type { AgentEventMap } from "../events.js";
import { storeFromCode } from "../message/store-values.js";
import { waitingCalls } from "../turn/stored-state.js";
import type { Turn } from "../turn/turn.js";

async function updateContext(turn: Turn, values: Values): Promise<void> {
  const previous = turn.context;
  turn.state.context = { ...turn.state.context, ...copyJson(values) };
  turn.context = { ...previous, ...values };
  turn.vetter.forget();
  for (const hooks of [turn.route?.options.hooks, turn.runtime.options.hooks]) {
    await hooks?.onContextUpdate?.(turn.context, previous);
  }
}

/** Lends the developer's code its handle on the turn, and waits for updates that the code did not await. */
export async function withToolContext<T>(
  turn: Turn,
  idempotencyKey: string,
  work: (toolContext: ToolContext) => Promise<T>,
): Promise<{ value: T; refusals: ValidationError[] }> {
  const refusals: ValidationError[] = [];
  const pending: Promise<unknown>[] = [];
  let isOpen = true;
  const enqueue = <R>(values: unknown, update: (values: Values) => Promise<R>): Promise<R> => {
    const refusal = isOpen
      ? (!isRecord(values) || Object.hasOwn(values, "__proto__")) && "An update must be an object, without `__proto__`."
      : "This update came after its tool or hook had ended, and was not stored.";
    const done = refusal
      ? Promise.reject(new WayformError("invalid_input", refusal))
      : turn.updates.then(() => update(values as Values));
    const settled = done.catch(() => {});
    if (!refusal) turn.updates = settled;
    pending.push(done);
    return done;
  };
  const toolContext: ToolContext = {
    get data() {
      return copyJson(turn.data);
    },
    get context() {
      return turn.context;
    },
    sessionId: turn.held.id,
    userId: turn.held.userId,
    signal: turn.signal,
    idempotencyKey,
    updateData: (given) =>
      enqueue(given, async (values) => {
        const stored = await storeFromCode(turn, values);
        refusals.push(...stored.refusals);
        return stored.refusals;
      }),
    updateContext: (given) => enqueue(given, (values) => updateContext(turn, values)),
  };
  try {
    const value = await work(toolContext);
    // The work itself succeeded, so an update's failure must not make it look worth repeating.
    for (const result of await Promise.allSettled(pending)) {
      if (result.status === "rejected") turn.log("error", "An update failed", result.reason);
    }
    return { value, refusals };
  } finally {
    isOpen = false;
    await Promise.allSettled(pending);
  }
}

const MAX_RETRY_KEYS = 20;
/** After this long, the same call is taken for a new wish and not for a retry. */
const RETRY_KEY_LIFE_MS = 24 * 60 * 60 * 1000;

/** Keeps the keys of writes that threw with the session, since it may be the user who asks for the retry. */
function retryKeysOf(turn: Turn): Pick<ToolHost, "retryKeyOf" | "keepRetryKey"> {
  const { state } = turn;
  const now = () => turn.runtime.now().getTime();
  const hash = (signature: string) => createHash("sha256").update(signature).digest("base64");
  const recent = () => (state.retryKeys ?? []).filter(({ at }) => now() - at < RETRY_KEY_LIFE_MS);
  return {
    retryKeyOf: (signature) => recent().find(({ call }) => call === hash(signature))?.key,
    keepRetryKey(signature, key) {
      const call = hash(signature);
      const kept = [...recent().filter((other) => other.call !== call), ...(key ? [{ call, key, at: now() }] : [])];
      state.retryKeys = kept.length > 0 ? kept.slice(-MAX_RETRY_KEYS) : undefined;
    },
  };
}

/** The turn's one runner of tool calls. */
export function runnerOf(turn: Turn): CallRunner {
  turn.runner ??= new CallRunner(
    turn.runtime.tools,
    {
      signal: turn.signal,
      ledger: turn.ledger,
      maxResultLength: turn.runtime.limits.maxToolResultLength,
      withContext: (key, work) => withToolContext(turn, key, work),
      basis: () => [turn.data, turn.context],
      defuse,
      ...retryKeysOf(turn),
      checkpoint: () => turn.checkpoint(),
      isWaiting: (signature) => waitingCalls(turn.state).some(({ call }) => signatureOf(call) === signature),
      emit: (type, details) => turn.emit(type, details as AgentEventMap[typeof type]),
      warn: (message, error) => turn.log("warn", message, error),
    },
    turn.transcript,
  );
  return turn.runner;
}
