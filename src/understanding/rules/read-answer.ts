import type { Route } from "../../definition/route.js";
import { familyOf, familyOfSlot } from "./count-slots.js";
import { findAddresses, findPatterns, findPhones } from "./find-identifiers.js";
import { briefAnswer, isName, isProse, readLabelledText } from "./free-text.js";
import { editsList, findFreeItems, listEdits } from "./list-edits.js";
import { Message, type Span, spanOf } from "./message.js";
import { isNoAnswer } from "./no-answer.js";
import { pickOffered } from "./pick-offered.js";
import { readPlaces } from "./read-places.js";
import { isCorrection, leftOver, merge, readValues, setTo, type Values } from "./read-values.js";
import type { RulesInput } from "./rules-input.js";
import type { Slot } from "./slots.js";
import { FILLER, keywordsOf, stem, wordsOf } from "./words.js";

const CLAUSE = /(?:\d,\d|[^,;\n])+/g;
const INTERJECTION =
  /^(?:(?:hi|hello|hey|sure|yes|no|ok|okay|and|please|thanks|thank you|actually|sorry|oh wait|wait|oops)\b ?)*[^\p{L}\p{N}]*$/u;
const MAX_CLAUSES = 12;
const CHANGE_WORDS = keywordsOf(
  "change switch update correction meant mean sorry oops wait move no not but second thought",
);

export function hasValues({ edits, doubt }: Values): boolean {
  return edits.length > 0 || doubt !== undefined;
}

/** The message read as values for other slots than the asked text, if that accounts for all of it. */
async function asOtherValues(
  text: string,
  slots: Slot[],
  input: RulesInput,
  route: Route,
): Promise<Values | undefined> {
  const message = new Message(text);
  const labelled = readLabelledText(message, slots);
  const values = merge({ edits: labelled }, await readValues(message, slots, input, route));
  const counted = slots.filter(
    ({ kind, path }) => kind === "number" && values.edits.some(({ field }) => field === path),
  );
  const isUnit = (word: string) => counted.some((slot) => familyOf([word]) && familyOf([word]) === familyOfSlot(slot));
  const unread = leftOver(message, slots).filter((word) => !CHANGE_WORDS.includes(word) && !isUnit(word));
  const isStored = (field: string) => slots.some(({ path, current }) => path === field && current !== undefined);
  const isLabelled = labelled.length > 0 || leftOver(message, []).length > leftOver(message, slots).length;
  // "Tomorrow" is nobody's name, though it may answer another question for text.
  const mayOverwrite = isLabelled || isCorrection(message, input) || slots.some((slot) => slot.isAsked && isName(slot));
  const overwrites = values.edits.some(({ field }) => isStored(field));
  return hasValues(values) && unread.length === 0 && (!overwrites || mayOverwrite) ? values : undefined;
}

async function readSentence(message: Message, slots: Slot[], input: RulesInput, route: Route): Promise<Values> {
  const labelled = readLabelledText(message, slots);
  const values = await readValues(message, slots, input, route);
  return merge({ edits: labelled }, values, { edits: readPlaces(message, slots) });
}

/** An address or code that follows the text with nothing between, as in "Springfield 62701". */
async function readTrailingCode(message: Message, slots: Slot[], { locale }: RulesInput): Promise<Values> {
  const empty = slots.filter(({ current }) => current === undefined);
  const probe = new Message(message.text);
  const codes = [...findAddresses(probe), ...findPatterns(probe, empty), ...(await findPhones(probe, empty, locale))];
  const code = codes.find((one) => !/[\p{L}\p{N}]/u.test(message.plain.slice(one.end)));
  const [slot, other] = code?.slots ?? empty.filter(({ kind }) => kind === code?.kind);
  const before = code ? wordsOf(message.before(code)) : [];
  const isIntroduced = before.some((word) => FILLER.has(word) || slot?.keywords.includes(stem(word)));
  if (!code || !slot || other || before.length === 0 || isIntroduced) return { edits: [] };
  return { edits: [setTo(slot, message.take(code).readings[0])] };
}

/** Anything may be free text, so only clauses that are wholly about other slots are taken out of it. */
async function readAroundText(asked: Slot[], slots: Slot[], input: RulesInput, route: Route): Promise<Values> {
  const message = new Message(input.text);
  const [slot] = asked as [Slot];
  if (isNoAnswer(message.plain)) return { edits: [] };
  const isOnlyText = slots.every(({ isAsked, kind }) => !isAsked || kind === "text");
  if (isProse(slot) && isOnlyText && asked.length === 1) {
    const changed = isCorrection(message, input) && (await asOtherValues(input.text, slots, input, route));
    return changed || { edits: [setTo(slot, input.text.trim())] };
  }
  const journey = await readSentence(new Message(input.text), slots, input, route);
  const places = journey.edits.filter(({ field }) => slots.some(({ path, kind }) => path === field && kind === "text"));
  if (places.length > 1 && places.some(({ field }) => field === slot.path)) return journey;
  const found: Values[] = [{ edits: readLabelledText(message, slots) }, await readTrailingCode(message, slots, input)];
  const unread: Span[] = [];
  const clauses = [...message.rest.replace(/■| and |(?<=\w{3})\. /g, (gap) => ";".repeat(gap.length)).matchAll(CLAUSE)];
  if (clauses.length > MAX_CLAUSES) return { edits: [] };
  for (const match of clauses) {
    const span = spanOf(match);
    span.start += match[0].length - match[0].trimStart().length;
    const lead = isCorrection(message, input) ? "actually " : "";
    const values = await asOtherValues(lead + message.typed(span), slots, input, route);
    if (values) found.push(values);
    else if (!INTERJECTION.test(match[0].trim()) && !isNoAnswer(match[0])) unread.push(span);
    if (values) message.take(span);
  }
  const given = merge(...found);
  const open = asked.filter(({ path }) => !given.edits.some(({ field }) => field === path));
  const [first, last] = [unread[0], unread.at(-1)];
  if (!first || !last || open.length === 0) return given;
  const whole = { start: first.start, end: last.end };
  const isOnePiece = !message.rest.slice(whole.start, whole.end).includes("■");
  const spans = open.length > 1 && unread.length > 1 ? unread : isOnePiece ? [whole] : [];
  if (spans.length > open.length) return given;
  const edits = spans.flatMap((span, index) => {
    const target = open[index] as Slot;
    const value = isProse(target) ? message.typed(span) : briefAnswer(message, span, target);
    return value === undefined ? [] : [setTo(target, value)];
  });
  return merge(given, { edits });
}

/** All the values that a message gives for a route. */
export async function readAnswer(input: RulesInput, route: Route, slots: Slot[]): Promise<Values> {
  const message = new Message(input.text);
  const isPosition =
    /^\d\d?\.?$/.test(message.plain) && !slots.some(({ kind, current }) => kind === "number" && current === undefined);
  for (const slot of slots) {
    const isListed = slot.kind === "choice" && isPosition && !slot.choices?.some((choice) => /\d/.test(String(choice)));
    const picked = pickOffered(isListed ? new Message(`option ${message.plain}`) : message, slot, input);
    if (picked !== undefined) return { edits: [setTo(slot, picked)] };
  }
  const texts = slots.filter(({ kind }) => kind === "text");
  const [edited, other] = texts.filter((slot) => slot.isList && editsList(message, slot));
  const asked = texts.filter(({ isAsked, isList }) => isAsked && !isList);
  if (asked.length > 0 && !(edited && !isProse(asked[0] as Slot))) return readAroundText(asked, slots, input, route);

  const values = await readSentence(message, slots, input, route);
  const list = texts.find(({ isAsked, isList }) => isAsked && isList) ?? (other ? undefined : edited);
  if (!list || isNoAnswer(message.plain) || (hasValues(values) && isCorrection(message, input))) return values;
  return merge(values, { edits: listEdits(message, list, findFreeItems(message, list, slots)) });
}
