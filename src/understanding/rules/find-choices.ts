import { distance } from "fastest-levenshtein";
import { matchChoice } from "../../definition/coerce.js";
import { fold, humanize } from "../../definition/text.js";
import { type Choice, union } from "../../definition/values.js";
import { type Message, type Span, type Token, tokensOf } from "./message.js";
import type { Mention, Slot } from "./slots.js";
import { FILLER, isTypo, keywordsOf, stem, wordsOf } from "./words.js";

interface Spelling {
  slot: Slot;
  choice: Choice;
  words: string[];
}

interface Run extends Span {
  words: string[];
}

const MAX_WORDS = 8;
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;
const COMMON = /^(?:no|not|none|other|all|new|both|more|yes)$/;

function spellingsOf(slots: Slot[], synonyms: (name: string) => string[]): Spelling[] {
  return slots.flatMap((slot) =>
    (slot.kind === "choice" ? (slot.choices ?? []) : []).flatMap((choice) =>
      [humanize(String(choice)), ...synonyms(String(choice))].map((name) => {
        const words = wordsOf(name.replaceAll("&", " and "));
        return { slot, choice, words: words.length > 1 && words[0] === "the" ? words.slice(1) : words };
      }),
    ),
  );
}

/** Every stretch of neighbouring words, the longest first. */
function runsOf(message: Message, longest: number): Run[] {
  const ampersands = [...message.rest.matchAll(/&/g)].map(({ index }) => ({
    word: "and",
    start: index,
    end: index + 1,
  }));
  const tokens: Token[] = [...tokensOf(message.rest), ...ampersands].sort((a, b) => a.start - b.start);
  const runs: Run[] = [];
  for (let length = Math.min(longest, tokens.length); length > 0; length--) {
    for (let first = 0; first + length <= tokens.length; first++) {
      const own = tokens.slice(first, first + length);
      runs.push({ start: own[0]?.start ?? 0, end: own.at(-1)?.end ?? 0, words: own.map(({ word }) => word) });
    }
  }
  return runs;
}

function takeRuns(message: Message, spellings: Spelling[], match: (run: Run) => Spelling[]): Mention[] {
  if (spellings.length === 0) return [];
  const longest = spellings.reduce((most, { words }) => Math.max(most, words.length + 1), 0);
  return runsOf(message, Math.min(longest, MAX_WORDS * 2)).flatMap((run) => {
    const hits = message.rest.slice(run.start, run.end).includes("■") ? [] : match(run);
    return hits.length > 0 ? [message.take(mentionOf(run, hits))] : [];
  });
}

function mentionOf({ start, end }: Span, hits: Pick<Spelling, "slot" | "choice">[]): Mention {
  const slots = union(hits.map(({ slot }) => slot));
  return { start, end, kind: "choice", readings: union(hits.map(({ choice }) => choice)), slots };
}

/** Whether the words next to a run leave it standing alone, unlike "New" in "New Jersey". */
function standsAlone(message: Message, run: Span, slot: Slot): boolean {
  const neighbours = [wordsOf(message.before(run)).at(-1), wordsOf(message.after(run))[0]];
  return neighbours.every(
    (word) => !word || FILLER.has(word) || /^(?:not|use)$/.test(word) || slot.keywords.includes(stem(word)),
  );
}

/** A choice such as "A", "IN" or "other" is also an everyday word, and needs more than its letters. */
function isMeant(message: Message, run: Run, { slot }: Spelling): boolean {
  const [word = "", second] = run.words;
  if (second || !(word.length < 3 || FILLER.has(word) || COMMON.test(word) || /^\d+$/.test(word))) return true;
  const typed = message.typed(run);
  const isLast = wordsOf(message.after(run)).every((next) => next === "please");
  const isLabelled = keywordsOf(message.before(run)).some((before) => slot.keywords.includes(before));
  const isCapital = /^\p{Lu}/u.test(typed) && typed !== "I" && run.start > 0 && /\p{Ll}/u.test(message.text);
  return (isLabelled && isLast) || (slot.isAsked && (isCapital || (isLast && run.start === 0)));
}

/** Choices spelled in full, whatever their case, accents, spacing or number. */
export function findChoices(message: Message, slots: Slot[], synonyms: (name: string) => string[]): Mention[] {
  const whole = slots.flatMap((slot) => {
    const choice = slot.kind === "choice" && slot.isAsked ? matchChoice(message.rest, slot.choices ?? []) : undefined;
    return choice === undefined ? [] : [{ slot, choice: choice as Choice }];
  });
  if (whole.length > 0) return [message.take(mentionOf({ start: 0, end: message.rest.length }, whole))];
  const spellings = spellingsOf(slots, synonyms);
  const keyOf = (words: string[]) => words.join("");
  const singular = (words: string[]) =>
    keyOf(words)
      .replace(/ies$/, "y")
      .replace(/(?<=...)e?s?$/, "");
  const index = new Map<string, Spelling[]>();
  for (const one of spellings) index.set(singular(one.words), [...(index.get(singular(one.words)) ?? []), one]);
  const found = takeRuns(message, spellings, (run) => {
    const hits = (index.get(singular(run.words)) ?? []).filter((one) => isMeant(message, run, one));
    const exact = hits.filter(({ words }) => keyOf(words) === keyOf(run.words));
    return exact.length > 0 ? exact : hits.filter(({ words }) => `${keyOf(words)} ${keyOf(run.words)}`.match(/s\b/));
  });
  for (const one of spellings
    .filter(({ choice }) => UNSPACED.test(String(choice)))
    .sort((a, b) => `${b.choice}`.length - `${a.choice}`.length)) {
    const name = fold(String(one.choice)).normalize("NFC");
    const start = message.rest.indexOf(name);
    if (start >= 0) found.push(message.take(mentionOf({ start, end: start + name.length }, [one])));
  }
  return found;
}

/** "Renting" names "rent". Not the other way round: "check" does not name "checking". */
function isDerived(typed: string, choice: string): boolean {
  const ending = /(?:ing|ed|al)$/.exec(typed)?.[0] ?? "";
  return ending !== "" && choice.length > 2 && typed.slice(0, -ending.length) === choice.replace(/e$/, "");
}

/** A slip leaves each word recognisable: "eye specialist" is not "ENT specialist". */
function isSlip(typed: string[], meant: string[]): boolean {
  const isClose = (word: string, at: number) => isTypo(word, meant[at] ?? "") || distance(word, meant[at] ?? "") <= 1;
  return isTypo(typed.join(""), meant.join("")) && (typed.length !== meant.length || typed.every(isClose));
}

/** Choices with a slip of the finger, or named by only some of their words. */
export function findNearChoices(message: Message, slots: Slot[], synonyms: (name: string) => string[]): Mention[] {
  const spellings = spellingsOf(slots, synonyms);
  const isPlain = ({ words }: Run) => !FILLER.has(words[0] ?? "") && !FILLER.has(words.at(-1) ?? "");
  const slips = takeRuns(message, spellings, (run) => {
    if (!isPlain(run)) return [];
    const typed = run.words.join("");
    const derived = spellings.filter(({ words }) => run.words.length === 1 && isDerived(typed, words.join("")));
    // As a noun, such a word is a thing of its own: "a musical" is not music.
    const isNoun = /\ban? $/.test(message.before(run)) && keywordsOf(message.after(run)).length === 0;
    if (derived.length > 0) return isNoun ? [] : derived;
    const hits = spellings.filter(({ words }) => isSlip(run.words, words));
    return hits.filter(({ slot }) => typed.length > 6 || standsAlone(message, run, slot));
  });
  const parts = takeRuns(message, spellings, (run) => {
    if (!isPlain(run) || run.words.join("").length < 4 || COMMON.test(run.words.join(""))) return [];
    const stems = run.words.map(stem);
    const hits = spellings.filter(({ words }) => run.words.every((word) => words.includes(word)));
    return hits.filter(
      ({ slot }) => !stems.every((word) => slot.keywords.includes(word)) && standsAlone(message, run, slot),
    );
  });
  return [...slips, ...parts];
}
