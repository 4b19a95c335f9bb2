import { cleanText } from "../../definition/text.js";
import { messageOf, throwIfAborted, unlessAborted } from "../../errors.js";
import type { Passage } from "../../retrieval/retriever.js";
import { isQuestion } from "../../understanding/rules/index.js";
import type { Turn } from "../turn/turn.js";

const PASSAGE_LIMIT = 8;
const STRONG_SCORE = 0.75;
const BYTES_PER_TOKEN = 4;

/** A reply to a form question is searched for only if it asks something back. */
export function needsEvidence(turn: Turn): boolean {
  const { message } = turn.input;
  return message !== undefined && (!turn.dialogue.active?.question || isQuestion(message));
}

export function hasStrongEvidence(turn: Turn): boolean {
  return turn.sources?.some(({ score }) => score >= STRONG_SCORE) ?? false;
}

/** The best passages that fit. Only the first is ever cut, so that one long passage does not leave nothing. */
function fit(passages: readonly Passage[], tokens: number): Passage[] {
  let room = tokens * BYTES_PER_TOKEN;
  return passages.flatMap((passage, index) => {
    const size = Buffer.byteLength(passage.text);
    if (size > room && index > 0) return [];
    const { read, written } = new TextEncoder().encodeInto(passage.text, new Uint8Array(Math.min(size, room)));
    room -= written;
    return { ...passage, text: cleanText(passage.text.slice(0, read)) };
  });
}

/** Searches the documents once in a turn. A failed search leaves the turn without evidence, no more. */
export async function gatherEvidence(turn: Turn): Promise<void> {
  const { retriever } = turn.runtime.options;
  if (!retriever || turn.sources || turn.input.message === undefined) return;
  const started = performance.now();
  turn.sources = [];
  turn.emit("retrieval_start", { limit: PASSAGE_LIMIT });
  try {
    const passages = await unlessAborted(
      retriever.search(turn.input.message, { limit: PASSAGE_LIMIT, signal: turn.signal }),
      turn.signal,
    );
    turn.sources = fit(passages, turn.runtime.limits.retrievalTokens);
    turn.emit("retrieval_success", { sources: turn.sources, durationMs: performance.now() - started });
  } catch (error) {
    throwIfAborted(turn.signal);
    turn.emit("retrieval_error", { error: messageOf(error) });
    turn.log("warn", "Retrieval failed", error);
  }
}
