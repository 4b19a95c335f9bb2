import { type Family, familyOf, familyOfSlot, slotsForCount } from "./count-slots.js";
import { type Message, spanOf } from "./message.js";
import { NUMBER_WORD, smallNumber } from "./number-words.js";
import type { Mention, Slot } from "./slots.js";
import { stem } from "./words.js";

const COMPANION =
  "(?:my|a|one) (?:wife|husband|partner|spouse|friend|girlfriend|boyfriend|colleague|mom|mum|mother|dad|father|sister|brother|son|daughter)";
const IMPLIED: [RegExp, number][] = [
  [
    new RegExp(
      `\\b(?:(?:me|myself) and ${COMPANION}|${COMPANION} and (?:i|me|myself)|both of us)\\b(?!,? (?:and|plus|with)\\b|')`,
      "g",
    ),
    2,
  ],
  [
    /\b(?:(?:just|only)(?: for)? (?:me|myself)|(?:by|for) myself|(?:me|myself) only|on my own|alone|solo|(?:i'?m|i am) the only (?:one|person))\b(?!,? (?:and|plus|with)\b)/g,
    1,
  ],
];

/** Counts that are said without a number: "just me", "no children", "a single ticket", "none". */
export function findImpliedCounts(message: Message, slots: Slot[], stated: Mention[]): Mention[] {
  const counts = slots.filter(({ kind }) => kind === "number");
  const asked = counts.filter(({ isAsked }) => isAsked);
  const count = (value: number, found: Slot[]) =>
    found.length > 0 ? { kind: "number" as const, readings: [value], slots: found } : undefined;
  const ofFamily = (family: Family | undefined, among = counts) =>
    among.filter((slot) => family && familyOfSlot(slot) === family);
  const found: Mention[] = message.takeAll(
    /\b(no|a single|a couple of|(?:just|only) an?(?! single| couple)) (\w+)/g,
    ([, how = "", noun = ""]) => {
      const named = counts.filter(({ keywords }) => keywords.includes(stem(noun)));
      const value = how === "no" ? 0 : how === "a couple of" ? 2 : 1;
      return count(value, named.length > 0 ? named : ofFamily(familyOf([stem(noun)])));
    },
  );
  if (found.length > 0 || stated.some((mention) => slotsForCount(message, mention, counts).slots.length > 0))
    return found;
  for (const [pattern, value] of IMPLIED) {
    const isCrowd = /\b(?:not|and|with|plus)\b/.test(message.rest.replace(pattern, "").replace(/\band (?:i|we)\b/, ""));
    if (!isCrowd) found.push(...message.takeAll(pattern, () => count(value, ofFamily("people"))));
  }
  const mayBeZero = asked.filter(
    ({ schema, choices }) => schema.minimum === 0 || choices?.some((one) => `${one}` === "0"),
  );
  if (asked.length === 1) found.push(...message.takeAll(/^no(?:pe)?\b(?=\W*$)/g, () => count(0, mayBeZero)));
  found.push(...message.takeAll(/^(?:none|nobody|nil)\b(?! of)/g, () => count(0, asked)));
  const weeks = new RegExp(`\\b(a|\\d|${NUMBER_WORD}) weeks?\\b(?! (?!please)\\w)`, "g");
  for (const match of message.plain.matchAll(weeks)) {
    const days = count(7 * (smallNumber(match[1] ?? "") || 1), ofFamily("days", asked));
    if (days && !/\b(?:in|than|and|half) $/.test(message.before(spanOf(match))))
      found.push(message.take({ ...spanOf(match), ...days }));
  }
  const isOne = (match: RegExpExecArray) =>
    /\b(?:need|want|like|for|book|buy|get(?: me)?) $/.test(message.before(spanOf(match))) &&
    !/\b(?:and|each|per|or)\b/.test(message.rest);
  found.push(
    ...message.takeAll(/\ban? (\w+)(?=\W*(?:please\W*)?$)/g, (match) => {
      const noun = stem(match[1] ?? "");
      const named = asked.filter(
        (slot) => slot.keywords.includes(noun) || (/^(?:day|night)$/.test(noun) && familyOfSlot(slot) === "days"),
      );
      return isOne(match) ? count(1, named) : undefined;
    }),
  );
  return found;
}
