import { familyOf } from "./count-slots.js";
import { type Message, type Span, spanOf, TAKEN, tokensOf } from "./message.js";
import type { Slot } from "./slots.js";
import { FILLER, stem, stemSet } from "./words.js";

const CUES = stemSet(`worth valued value total all altogether overall roughly approx approximately nearly least each
  happened occurred morning afternoon evening claiming paid number`);
const INTRODUCES = /(?:[a-z] (?:to|into)(?: (?:my|our|the)(?: [a-z]+){1,2})?|\bmy [a-z ]+(?: is|'s)) ■+ *$/;

/** The parts of a stretch of a list that are not another field's value, or the words that go with one. */
export function withoutScraps(message: Message, piece: Span, list: Slot, slots: Slot[]): Span[] {
  const unread = message.rest.slice(piece.start, piece.end);
  if (!unread.includes(TAKEN)) return [piece];
  if (INTRODUCES.test(unread)) return [];
  const isScrap = (word: string) =>
    FILLER.has(word) ||
    CUES.has(stem(word)) ||
    list.keywords.includes(stem(word)) ||
    familyOf([stem(word)]) === "money";
  const isLabel = (word: string) => slots.some(({ keywords }) => keywords.includes(stem(word)));
  // A value that no field took, such as the 2 of "2 chairs", belongs to its item.
  const text = unread.replace(/■/g, (mark, at) =>
    message.unused.some(({ start, end }) => start <= piece.start + at && piece.start + at < end) ? "0" : mark,
  );
  return [...text.matchAll(/[^■]+/g)].map(spanOf).flatMap(({ start, end }) => {
    const tokens = tokensOf(" ".repeat(start) + text.slice(start, end));
    const followsCount = start > 0 && !/[$€£¥]/.test(message.plain.slice(piece.start, piece.start + start));
    if (followsCount && familyOf([stem(tokens[0]?.word ?? "")])) tokens.shift();
    const kept = tokens.filter(({ word }) => !isScrap(word));
    const isCounted = unread[kept[0]?.start ?? 0] === TAKEN;
    const names = kept.filter((token) => unread[token.start] !== TAKEN && (isCounted || !isLabel(token.word)));
    if (names.length === 0) return [];
    return {
      start: piece.start + (start > 0 ? (kept[0]?.start ?? start) : start),
      end: piece.start + (end < text.length ? (kept.at(-1)?.end ?? end) : end),
    };
  });
}
