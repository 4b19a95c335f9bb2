import { createHash } from "node:crypto";
import { forgetReadBack } from "../../dialogue/route-runs.js";
import type { TurnInput } from "./input.js";
import { type Progress, startProgress, storableError } from "./progress.js";
import type { StoredState } from "./stored-state.js";

const MAX_OVERTAKEN = 20;

/** How a turn begins, given what an earlier one left unfinished. */
export interface Beginning {
  /** The message was seen before, and is in the history. */
  isResend: boolean;
  progress: Progress;
  /** For a resend of the latest turn: the length of the history before it. */
  historyLength?: number;
}

/** A resend is known by its `messageId`, or without one by being the same text again. */
export function identityOf({ sessionId, messageId, approval, message }: TurnInput): string {
  if (messageId !== undefined) return `id ${messageId}`;
  return `text ${createHash("sha256")
    .update(`${sessionId}\n${approval?.id ?? message ?? ""}`)
    .digest("base64")}`;
}

export function beginTurn(state: StoredState, input: TurnInput): Beginning {
  const { unfinished, overtaken = [] } = state;
  if (!unfinished && overtaken.length === 0) return { isResend: false, progress: startProgress() };
  const identity = identityOf(input);
  if (unfinished?.identity === identity) {
    return { isResend: true, progress: unfinished.progress, historyLength: unfinished.historyLength };
  }
  const progress = startProgress();
  // What an unfinished turn's steps had to say is still owed.
  progress.speech = unfinished?.progress.speech.filter(({ kind }) => kind === "fixed" || kind === "prompt") ?? [];
  if (progress.speech.some(({ kind }) => kind === "prompt"))
    progress.distrust = "an earlier turn left something unsaid";
  const earlier = overtaken.find((turn) => turn.identity === identity);
  // A late message was not written to the latest read-back, and one that went unread may have been a no.
  if (earlier || unfinished?.progress.understood === false) forgetReadBack(state.dialogue);
  progress.understood = earlier?.understood ?? false;
  if (unfinished?.identity.startsWith("id ") && !overtaken.some((turn) => turn.identity === unfinished.identity)) {
    const entry = {
      identity: unfinished.identity,
      understood: unfinished.progress.understood,
      ledger: { ...state.ledger },
    };
    state.overtaken = [...overtaken, entry].slice(-MAX_OVERTAKEN);
  }
  if (earlier) state.ledger = { ...earlier.ledger, ...state.ledger };
  return { isResend: earlier !== undefined, progress };
}

/** Progress without what must not reach the store: refused values, and what was thrown. */
export function storableProgress(progress: Progress): Progress {
  return {
    ...progress,
    errors: progress.errors.map(storableError),
    refusals: progress.refusals.map((refusal) => ({ ...refusal, value: undefined })),
    held: [],
  };
}
