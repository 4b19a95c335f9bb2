import type { Message } from "./message.js";
import type { Mention, Slot } from "./slots.js";
import { FILLER, keywordsOf, stem, stemSet, wordsOf } from "./words.js";

/** What numbers count. A number of one family is never taken for a slot of another. */
const FAMILIES = {
  people: stemSet(`people person persons ppl pax guest adult traveler traveller passenger rider attendee visitor diner
    participant member party group headcount seat ticket spot place pass admission folk`),
  children: stemSet("child children kid infant baby toddler minor"),
  rooms: stemSet("room suite"),
  beds: stemSet("bed bedroom br"),
  baths: stemSet("bath bathroom"),
  days: stemSet("day night stay duration"),
  weeks: stemSet("week"),
  months: stemSet("month"),
  years: stemSet("year yr yo age old"),
  hours: stemSet("hour hr"),
  minutes: stemSet("minute min"),
  money: stemSet("dollar buck usd euro eur pound quid gbp amount price budget cost salary income money"),
  stars: stemSet("star rating"),
};
export type Family = keyof typeof FAMILIES;

const STREET =
  /^(?: \S+){1,3} (?:street|st|avenue|ave|road|rd|lane|ln|drive|dr|boulevard|blvd|way|court|highway|square)\b/;
const NUMBERED =
  /(?:\b(?:room|flight|gate|terminal|floor|apartment|apt|suite|unit|route|platform|order|table|seat|bus) |#)$/;
const INEXACT = /\b(?:(?:more|less|fewer) than|over|under|between|another|extra|plus|add) $/;

export function familyOf(words: readonly string[]): Family | undefined {
  const families = Object.keys(FAMILIES) as Family[];
  return words.map((word) => families.find((family) => FAMILIES[family].has(word))).find(Boolean);
}

export function familyOfSlot({ keywords, hint }: Slot): Family | undefined {
  const counted = /\b(?:how many|number of) (.*)/.exec(hint)?.[1] ?? "";
  return familyOf(keywords) ?? familyOf(keywordsOf(counted).slice(0, 2));
}

/** The words straight after a number, which say what it counts. */
function unitOf(message: Message, mention: Mention): string[] {
  const after = message.after(mention).split("■")[0] ?? "";
  if (/[$€£¥]/.test(message.plain.slice(mention.start, mention.end + 2))) return ["dollar"];
  if (/^ of (?:us|them)\b/.test(after)) return ["people"];
  const words = wordsOf(after.replace(/\b(bed|bath) room/, "$1room")).slice(0, 3);
  const end = words.findIndex((word) => FILLER.has(word));
  return end < 0 ? words : words.slice(0, end);
}

/** The slots that a number may be for, and whether the message says so by name. */
export function slotsForCount(message: Message, mention: Mention, slots: Slot[]): { slots: Slot[]; isNamed: boolean } {
  const before = message.before(mention).split("■").at(-1) ?? "";
  const unit = unitOf(message, mention);
  const stems = unit.map(stem);
  const named = (found: Slot[]) => ({ slots: found, isNamed: true });
  const byWord = (word: string | undefined) => slots.filter(({ keywords }) => keywords.includes(word ?? ""));
  const isRelative = INEXACT.test(before) || /^(?:more|less|fewer|extra|other|others|additional)$/.test(unit[0] ?? "");
  if (isRelative || STREET.test(message.after(mention)) || /\b(?:me|myself|i) (?:and|with)(?: my)? $/.test(before))
    return named([]);

  // "2 adults and 2 kids" are not 2 guests.
  const isPart = stems[0] === "adult" && keywordsOf(message.plain).some((word) => FAMILIES.children.has(word));
  const counted = stems.map(byWord).find((found) => found.length > 0);
  if (counted) return named(counted);
  if (isPart && !slots.some((slot) => familyOfSlot(slot) === "children")) return named([]);
  const family = familyOf(stems.slice(0, 2));
  const relatives = (wanted: Family) => slots.filter((slot) => familyOfSlot(slot) === wanted);
  const vague = slots.filter((slot) => familyOfSlot(slot) === undefined);
  if (family) {
    if (relatives(family).length > 0) return named(relatives(family));
    const fitting = vague.filter(({ hint }) => keywordsOf(hint).some((word) => FAMILIES[family].has(word)));
    const isLoose = family === "people" || family === "money";
    return { slots: fitting.length > 0 ? fitting : vague.filter(({ isAsked }) => isAsked && isLoose), isNamed: false };
  }
  const label = keywordsOf(before).at(-1);
  if (NUMBERED.test(before)) return named(byWord(label));
  // "A room for 2" counts people, not rooms.
  if (
    /\b(?:for|(?:party|group|family) of|we(?:'re| are)) $/.test(before) &&
    relatives("people").length > 0 &&
    !/[^s]s$/.test(unit[0] ?? "")
  )
    return { slots: relatives("people"), isNamed: !slots.some(({ isAsked }) => isAsked) };
  if (byWord(label).length > 0) return named(byWord(label));
  const isOtherThing = /[^s]s$/.test(unit[0] ?? "") && !/^(?:works|sounds|seems|suits|thanks)$/.test(unit[0] ?? "");
  const isKnown = (slot: Slot) => vague.includes(slot) || keywordsOf(slot.hint).includes(stems[0] ?? "");
  return { slots: isOtherThing ? slots.filter(isKnown) : slots, isNamed: false };
}
