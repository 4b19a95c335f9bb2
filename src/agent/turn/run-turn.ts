import { batchError } from "../../dialogue/outcome.js";
import { abortedError, messageOf, throwIfAborted, type WayformError } from "../../errors.js";
import type { HistoryItem } from "../../persistence/persistence-manager.js";
import { ProviderError } from "../../providers/provider-error.js";
import { converse } from "../converse.js";
import { updateSummary } from "../model/summary.js";
import type { RespondParams } from "../response.js";
import type { Runtime } from "../runtime.js";
import { markAsked } from "../steps/questions.js";
import { checkInput } from "./input.js";
import { openTurn } from "./open-turn.js";
import { storableError } from "./progress.js";
import { fromReceipt, toReceipt } from "./receipt.js";
import { metadataOf, resultOf, type TurnEnd } from "./result.js";
import type { DeltaListener } from "./speaker.js";
import { type StoredState, statusOf } from "./stored-state.js";
import { Turn } from "./turn.js";

/** The one path of every turn, streamed or not: take the session, converse, save. */
export async function runTurn(runtime: Runtime, params: RespondParams, listener?: DeltaListener): Promise<TurnEnd> {
  const started = performance.now();
  const input = checkInput(params, runtime.limits);
  const { sessionId, userId, messageId, signal } = input;
  throwIfAborted(signal);
  runtime.checkLinks();
  const tail = Math.max(2, runtime.limits.historyWindow * (runtime.options.summarize ? 2 : 1));
  const held = await runtime.persistence.take(sessionId, {
    userId,
    // A decision without a user is the app's own.
    asOperator: input.approval !== undefined && userId === undefined,
    messageId,
    signal,
    // Starting anew would give the side effect of an unfinished turn a second key.
    outlivesExpiry: (state) => (state as StoredState).unfinished?.hasActed === true,
    tail: Math.min(tail, 10_000),
  });
  try {
    if (held.receipt) {
      const first = await fromReceipt(runtime, held);
      if (first.response.message) await listener?.(first.response.message);
      return first;
    }
    const turn = new Turn(runtime, held, input, listener);
    turn.emit("turn_start", { agent: runtime.options.name, userId, messageId });
    const about = () => ({ message: input.message, calls: turn.calls, durationMs: performance.now() - started });
    try {
      const end = await play(turn);
      if (runtime.listeners.isEmpty) return end;
      const { stoppedReason, executedSteps, error } = end.response;
      turn.emit("batch_complete", { stoppedReason, batchSize: executedSteps.length, timing: turn.stopwatch.read() });
      turn.emit("turn_complete", {
        ...about(),
        response: { ...end.response, ...(error && { error: storableError(error) }) },
      });
      return end;
    } catch (error) {
      turn.emit("turn_error", { ...about(), code: (error as WayformError).code, error: messageOf(error) });
      throw error;
    }
  } finally {
    await held.release();
  }
}

async function play(turn: Turn): Promise<TurnEnd> {
  if (turn.held.expired) {
    turn.emit("session_expired", { userId: turn.held.userId });
    turn.progress.speech.push({ kind: "fixed", text: turn.wording.say("expired") });
  }
  const isSilent = turn.dialogue.handoff && !turn.input.approval && !turn.isResend;
  if (isSilent) {
    turn.progress.verdict = "handoff";
    return finish(turn);
  }
  const restore = turn.snapshot();
  try {
    await openTurn(turn);
  } catch (cause) {
    return fail(turn, restore, "prepare_error", cause);
  }
  try {
    await converse(turn);
    throwIfAborted(turn.signal);
  } catch (error) {
    if (turn.signal.aborted) throw await interrupt(turn);
    if (error instanceof ProviderError) return fail(turn, restore, "llm_error", error);
    throw error;
  }
  if (turn.progress.verdict !== "awaiting_approval") markAsked(turn);
  await updateSummary(turn);
  return finish(turn);
}

function endOf(turn: Turn): TurnEnd {
  const response = resultOf(turn);
  return { response, metadata: metadataOf(response, turn.calls.at(-1)?.model) };
}

function replyItem(turn: Turn, text: string, interrupted?: boolean): HistoryItem[] {
  return text ? [{ role: "assistant", content: turn.secrets.mask(text), ...(interrupted && { interrupted }) }] : [];
}

async function finish(turn: Turn): Promise<TurnEnd> {
  const { state, held, input, speaker } = turn;
  const end = endOf(turn);
  const messages = [...turn.takeUnrecorded(), ...replyItem(turn, speaker.message)];
  const { messageId } = input;
  const receipt =
    messageId === undefined || messages.length === 0 ? undefined : { messageId, result: toReceipt(turn, end) };
  // What an unfinished turn still owes must outlive the messages that a person handles.
  if (speaker.message) delete state.unfinished;
  await held.commit({ state, status: statusOf(state), messages, receipt });
  await speaker.flush();
  return end;
}

function saveUnfinished(turn: Turn, messages: HistoryItem[]): Promise<void> {
  return turn.held.commit({ state: turn.unfinishedState(), status: statusOf(turn.state), messages });
}

/** Keeps the message and whatever side effects there were, undoes the rest, and leaves the turn open to a resend. */
async function fail(
  turn: Turn,
  restore: () => boolean,
  reason: "llm_error" | "prepare_error",
  cause: unknown,
): Promise<TurnEnd> {
  const { speaker } = turn;
  const message = turn.takeUnrecorded();
  restore();
  speaker.retract();
  await saveUnfinished(turn, [...message, ...replyItem(turn, speaker.said, true)]);
  turn.fail(batchError(reason === "llm_error" ? "llm_call" : "prepare_hook", cause));
  turn.progress.verdict = reason;
  speaker.add(turn.wording.say(reason === "llm_error" ? "modelFailed" : "failed"));
  await speaker.flush();
  return endOf(turn);
}

/** A stop keeps the message, its values and the words that got out. */
async function interrupt(turn: Turn): Promise<WayformError> {
  await saveUnfinished(turn, [...turn.takeUnrecorded(), ...replyItem(turn, turn.speaker.said, true)]);
  return abortedError(turn.signal);
}
