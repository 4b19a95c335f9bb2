import { type Choice, sameValue, union } from "../../definition/values.js";
import { slotsForCount } from "./count-slots.js";
import type { Message } from "./message.js";
import { endsOf, type Mention, type Slot } from "./slots.js";
import { keywordsOf, stem, wordsOf } from "./words.js";

const STARTS = /\b(?:from|starting|beginning|start|between)(?: on| at)?(?: the)? $/;
const ENDS = /\b(?:to|until|till|til|through|thru|ending|end|back|return(?:ing)?)(?: it)?(?: on| at| by)?(?: the)? $/;
const SECOND_THOUGHT = /\b(?:no|wait|sorry|actually|i mean|rather|make (?:it|that)|scratch that|oops)\b/;

/** Among slots of one kind, the one whose own name stands nearest before the mention, or just after it. */
function byLabel(message: Message, mention: Mention, slots: Slot[]): Slot | undefined {
  const stemsOf = (text: string) =>
    wordsOf(text.replace(/\b(check|pick|drop)(?:ing|ed)?(?: it)?[ -]?(in|out|up|off)\b/g, "$1$2")).map(stem);
  const namesOf = (slot: Slot) =>
    slot.names.flatMap((name) => stemsOf(name.toLowerCase()).filter((word) => keywordsOf(word).length > 0));
  const owner = (word: string) => {
    const [only, other] = slots.filter((slot) => namesOf(slot).includes(word));
    return other ? undefined : only;
  };
  const before = stemsOf(message.before(mention).split("■").at(-1) ?? "");
  const after = message.after(mention);
  const trailing = after.includes("■")
    ? stemsOf(after.split(/\band\b|■/)[0] ?? "").slice(0, /\band\b/.test(after) ? 3 : 0)
    : stemsOf(after).slice(0, 3);
  return [...before.toReversed(), ...trailing].map(owner).find(Boolean);
}

/** "From" and "until" tell a pair of slots apart, such as check-in and check-out. */
function byDirection(message: Message, mention: Mention, slots: Slot[]): Slot | undefined {
  const { first, last } = endsOf(slots);
  const before = message.before(mention);
  if (!first || !last || /\b(?:change|move|switch|set|update)\b/.test(before)) return undefined;
  if (STARTS.test(before))
    return last.isAsked && first.current !== undefined && !/■/.test(message.after(mention)) ? undefined : first;
  if (ENDS.test(before)) return last;
  const isStay = last.names.some((name) => /out\b/i.test(name));
  if (isStay && /\barriv\w+(?: on)?(?: the)? $/.test(before)) return first;
  return isStay && /\b(?:leav|depart)\w*(?: on)?(?: the)? $/.test(before) ? last : undefined;
}

function candidatesFor(message: Message, mention: Mention, all: Slot[]): { slots: Slot[]; isNamed: boolean } {
  const slots = mention.slots ?? all.filter(({ kind }) => kind === mention.kind);
  if (mention.kind === "number")
    return mention.slots ? { slots, isNamed: true } : slotsForCount(message, mention, slots);
  const named = byLabel(message, mention, slots) ?? byDirection(message, mention, slots);
  return named ? { slots: [named], isNamed: true } : { slots, isNamed: false };
}

export interface Assigning {
  /** The message sets out to change something, so a value may replace one that is stored. */
  isCorrection: boolean;
  /** The message holds values and nothing else. */
  isBare: boolean;
}

/** Where an unlabelled value may go, best first: what is asked, what is missing, what may be changed. */
function tiersFor(slots: Slot[], mention: Mention, { isCorrection, isBare }: Assigning, isFor: boolean): Slot[][] {
  const asked = slots.filter(({ isAsked }) => isAsked);
  const empty = slots.filter((slot) => !slot.isAsked && (slot.current === undefined || slot.isList));
  const filled = slots.filter((slot) => !asked.includes(slot) && !empty.includes(slot));
  // Any sentence may hold a number, so one that was not asked for needs a reason to be taken.
  if (mention.kind === "number") return [asked, isCorrection ? filled : [], isFor ? empty : []];
  if (isCorrection) return [asked, filled, empty];
  return [asked, empty, isBare ? filled : []];
}

/** Gives each mention its slot. One that could be for several is left out; several for one slot are all given. */
export function assign(message: Message, mentions: Mention[], all: Slot[], how: Assigning): Map<Slot, Mention[]> {
  const assigned = new Map<Slot, Mention[]>();
  const give = (slot: Slot, mention: Mention) => assigned.set(slot, [...(assigned.get(slot) ?? []), mention]);
  const loose: { mention: Mention; slots: Slot[] }[] = [];
  for (const mention of mentions) {
    const { slots, isNamed } = candidatesFor(message, mention, all);
    const asked = slots.filter(({ isAsked }) => isAsked);
    const [only, other] = asked.length > 0 ? asked : slots;
    if (isNamed && only && !other) give(only, mention);
    else if (only) loose.push({ mention, slots });
  }
  const named = new Map(assigned);
  const isRethought = (mention: Mention) =>
    SECOND_THOUGHT.test(message.rest.slice(0, mention.start).split("■").at(-1) ?? "") ||
    /\b(?:change|switch|move)\b.* from ■+ to $/.test(message.before(mention));
  for (const { mention, slots } of loose) {
    const peers = loose
      .filter((other) => other.slots.some((slot) => slots.includes(slot)))
      .map((other) => other.mention);
    const isJoined = peers.some(
      (peer) => /\bor(?: on| at| the)* $/.test(message.before(peer)) || (peer !== peers[0] && isRethought(peer)),
    );
    const free = slots.filter(
      (slot) => slot.isList || !named.has(slot) || isRethought(mention) || /^ (?:or|to) ■/.test(message.after(mention)),
    );
    const tiers = tiersFor(free, mention, how, /\bfor $/.test(message.before(mention)));
    const best = tiers.find((tier) => tier.length > 0) ?? [];
    const inOrder = best.length >= peers.length ? best : tiers.flat();
    const isOrdered = best.every(({ current }) => current === undefined) && mention.kind !== "number";
    const isPaired = peers.length > 1 && inOrder.length === peers.length && !isJoined && !best[0]?.isList;
    const slot = isPaired ? inOrder[peers.indexOf(mention)] : best.length === 1 || isOrdered ? best[0] : undefined;
    if (slot) give(slot, mention);
  }
  return assigned;
}

/** What several mentions for one slot come to: the last if the user thought again, else all of them. */
export function readingsOf(message: Message, mentions: Mention[], slot: Slot): Choice[] {
  const inOrder = mentions.toSorted((a, b) => a.start - b.start);
  const last = inOrder.at(-1) as Mention;
  const previous = inOrder.at(-2);
  if (!previous) return last.readings;
  const between = message.plain.slice(previous.end, last.start);
  const isChange = /\bto\b/.test(between) && previous.readings.some((one) => sameValue(one, slot.current));
  if (isChange || SECOND_THOUGHT.test(between)) return last.readings;
  // "2 students and 2 seniors" are parts of a count.
  if (last.kind === "number" && /\b(?:and|plus)\b|\bfor .*,/.test(between)) return [];
  // "Friday, 15 January" names one day twice.
  const agreed = last.readings.filter((one) => inOrder.every(({ readings }) => readings.includes(one)));
  return agreed.length > 0 ? agreed : union(...inOrder.map(({ readings }) => readings));
}
