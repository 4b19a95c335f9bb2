import { type Message, tokensOf } from "./message.js";
import { isNegated } from "./negation.js";
import type { Slot } from "./slots.js";
import { keywordsOf, languageOf, stem } from "./words.js";
import { leadingYesOrNo } from "./yes-no.js";

const UNSURE =
  /\b(?:not (?:so |too |really )?(?:sure|certain)|unsure|maybe|perhaps|depends|no (?:idea|preference|clue)|(?:don'?t|do not) (?:know|care)|(?:doesn'?t|does not) matter|either way|whether|only if|yes (?:and|or) no)\b/;
const NO_OBJECTION =
  /\b(?:(?:do|would|wo)(?:n'?t| not) mind|no (?:problems?|issues?|objections?|worries)|not (?:be )?(?:a problem|an issue)|why not|(?:don'?t|do not) have (?:a|any) (?:problem|issue)s?)\b/g;
const NEGATIVE =
  /\b(?:no|not|never|without|dont|wont|cant|cannot|skip|pass|decline|unnecessary|remove|drop|forget)\b|n't\b/;
const REFUSES =
  /(?:\bnot|n'?t) (?:really |think (?:i|we)(?:'ll| will)? |be )?(?:need(?:ing)?|want|like|require|have|add|include)(?: (?:it|that|this|one|any|to))?(?: thanks| thank you)?$|(?:\bnot|n'?t) (?:be )?(?:needed|necessary|required|interested)\b|\b(?:rather|prefer|better) not\b|\bwithout(?: it| that)?$|\b(?:i'?ll|i will) pass\b|^(?:i|we|it)(?: do| am| are| is| have| will|'m|'re)? ?(?:not|n'?t)$/;
const ACCEPTS =
  /\b(?:that|it|this)(?:'?s| is| would be| will be| should be| sounds) (?:totally |perfectly |just )?(?:fine|ok|okay|good|great|nice|alright|perfect)\b|\b(?:fine|ok|okay|happy|good) with (?:that|it)\b|\b(?:like|love|want|need|take|add|include) (?:that|it)(?: too| as well| please| for sure)?$|^(?:i|we|it) (?:do|am|are|is|have|would|will)$|^please$/;
const APPROVES = /\b(?:fine|ok|okay|good|great|happy|alright|acceptable)\b/;
const WELCOMES =
  /\b(?:fine|ok|okay|good|great|nice|perfect|alright|acceptable|must|needed|required|necessary|essential|important|preferred)\b/;
const DOUBLE_NEGATIVE = /(?:n'?t|\b(?:not|never|cannot))(?: \w+){1,3} without\b/;
const ELSEWHERE = /\b(?:already|cancel|how|what|why|price|cost)\b/;

/** What the message says where it names the slot: "with breakfast", "no parking". */
function byName(message: Message, slot: Slot, siblings: Slot[]): boolean | undefined {
  const tokens = tokensOf(message.rest);
  const stems = tokens.map(({ word }) => stem(word));
  const shared = siblings.filter((other) => other !== slot).flatMap(({ keywords }) => keywords);
  const own = slot.keywords.filter((word) => !shared.includes(word));
  const name = slot.names
    .map((label) => keywordsOf(label).filter((word) => slot.keywords.includes(word)))
    .find((words) => words.length > 0 && words.every((word) => stems.includes(word)));
  const hits = tokens.filter((_, at) => (name ?? (slot.isAsked ? own : [])).includes(stems[at] ?? ""));
  const [first] = hits;
  if (!first) return undefined;
  const span = { start: first.start, end: (hits[(name?.length ?? 1) - 1] ?? first).end };
  const near = (text: string, end: 0 | -1) =>
    text
      .replace(NO_OBJECTION, "fine")
      .split(/\band\b|■/)
      .at(end) ?? "";
  const [before, after] = [near(message.before(span), -1), near(message.after(span), 0)];
  if (UNSURE.test(before + after) || ELSEWHERE.test(before)) return undefined;
  const isRefused =
    NEGATIVE.test(before) ||
    /^:? (?:no|false)$/.test(after) ||
    (isNegated(message, span, true) && !APPROVES.test(before));
  // Part of a name, such as "ride" of "shared ride", says nothing unless it is the part that qualifies the rest.
  const isQualifier = stem(first.word) === slot.keywords[0];
  const isWanted = !isRefused && /\b(?:add|with|include|want|like|need|take|get)(?: the| some)? $/.test(before);
  if (!name && !(isQualifier || isWanted || isRefused)) return undefined;
  if (!isRefused && NEGATIVE.test(after)) return undefined;
  // A remark about the thing is no request for it.
  const isRemark = /^ (?:is|are|costs?|seems?|sounds?|off|out)\b/.test(after) && !WELCOMES.test(after);
  if (!isRefused && (isRemark || /\b(?:own|allergic to|hold the) $/.test(before))) return undefined;
  for (const hit of hits) message.take(hit);
  return !isRefused;
}

function byAnswer(plain: string, locale: string | undefined): boolean | undefined {
  const clauses = plain.replace(NO_OBJECTION, "that is fine").split(/\s*(?:[,.;!?]|\bbut\b|\band\b)\s*/);
  const verdicts = clauses.flatMap((clause, index) => {
    const { answer, rest } = leadingYesOrNo(clause, locale);
    const isPlain =
      rest === "" || (index === 0 && /^(?:yes|yeah|yep|sure|no|nope|nah)\b(?! (?:one|more|longer)\b)/.test(clause));
    if (languageOf(locale) === "en" && REFUSES.test(clause)) return [false];
    if (answer && isPlain) return [answer === "yes"];
    return languageOf(locale) === "en" && ACCEPTS.test(clause) && !NEGATIVE.test(clause) ? [true] : [];
  });
  // "That's okay, I have my own" and "it's okay if…" are no yes.
  if (verdicts[0] && /^(?:that|it)(?:'?s| is) (?:ok|okay|alright|fine)\b(?: if\b|.*\bown\b)/.test(plain))
    return undefined;
  // "No, that's fine" declines politely.
  if (verdicts[0] === false && !/\b(?:yes|yeah|actually|wait)\b/.test(plain)) return false;
  return new Set(verdicts).size === 1 ? verdicts[0] : undefined;
}

/** The yes or no for each slot that the message settles. */
export function readBooleans(message: Message, slots: Slot[], locale: string | undefined): Map<Slot, boolean> {
  const booleans = slots.filter(({ kind }) => kind === "boolean");
  const asked = booleans.filter(({ isAsked }) => isAsked);
  const values = new Map<Slot, boolean>();
  if (DOUBLE_NEGATIVE.test(message.plain) && !leadingYesOrNo(message.plain, locale).answer) return values;
  const answer = asked.length === 0 || UNSURE.test(message.plain) ? undefined : byAnswer(message.plain, locale);
  for (const slot of booleans) {
    const named = languageOf(locale) === "en" ? byName(message, slot, booleans) : undefined;
    const isForAll = /\b(?:both|all|neither)\b/.test(message.plain);
    const given = slot.isAsked && (asked.length === 1 || isForAll) ? answer : undefined;
    const value = named ?? given;
    if (value !== undefined && (given === undefined || given === value)) values.set(slot, value);
  }
  return values;
}
