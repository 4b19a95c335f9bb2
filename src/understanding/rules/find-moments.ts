import type { Chrono } from "chrono-node";
import { addDays, instantsOf, isRealDate, pad, partsOf, spellDate, wallClock } from "./calendar.js";
import { type DateContext, findEnglishDates, findNumericDates } from "./find-dates.js";
import { findTimes } from "./find-times.js";
import type { Message } from "./message.js";
import { NUMBER_WORD, smallNumber } from "./number-words.js";
import type { RulesInput } from "./rules-input.js";
import { endsOf, type Kind, type Mention, type Slot } from "./slots.js";
import { languageOf } from "./words.js";

const INSTANT = /\b\d{4}-\d\d-\d\dt\d\d:\d\d(?::\d\d(?:\.\d+)?)?(z|[+-]\d\d:\d\d)?/g;
const COUNTED =
  /\b(?:in|after) (?:\S+ ){1,3}(?:day|week|month|year|hour|minute|min)s?\b|\b(?:ago|(?:days?|weeks?|months?) (?:from|after))\b/;
const OFFSET = new RegExp(`\\b(a|the|\\d\\d?|${NUMBER_WORD}) (day|week)s? (from|after|before) $`);
const BOUND = /\b(?:after|before|later than|earlier than|week of)(?: the)? $/;
const BIRTH = /\b(?:birth|born|dob|birthday|birthdate)\b/;
const PAST = /\b(?:did|was|were|happen(?:ed)?|occurred|purchased?|bought|incident|accident|issued|since)\b/;

/** Dates and times that are counted from now, and dates in other languages. */
async function parseWithChrono(message: Message, clock: string, context: DateContext): Promise<Mention[]> {
  const language = languageOf(context.locale);
  if (!(language === "en" ? COUNTED : /\p{L}{2}/u).test(message.rest)) return [];
  const parsers = (await import("chrono-node")) as unknown as Record<string, { casual?: Chrono } | undefined>;
  const [year, month, day] = partsOf(context.today);
  // Chrono counts in the server's zone, so it is given the session's wall clock as a local time.
  const now = new Date(year, month - 1, day, Number(clock.slice(11, 13)), Number(clock.slice(14)));
  const text = message.rest.replace(/[^■]+/g, (part, at) => message.text.slice(at, at + part.length));
  const results = parsers[language]?.casual?.parse(text, now, { forwardDate: !context.looksBack }) ?? [];
  return results.flatMap(({ index, text: said, start, end }) => {
    const span = { start: index, end: index + said.length };
    const isDuration = /\b(?:for|within) $/.test(message.before(span)) || /^(?:for|within)\b/i.test(said);
    if (language === "en" && (isDuration || !COUNTED.test(said.toLowerCase()))) return [];
    const found = [start, end].flatMap((moment): Mention[] => {
      if (!moment || (context.needsYear && !moment.isCertain("year"))) return [];
      const part = (name: Parameters<typeof moment.get>[0]) => moment.get(name) ?? 0;
      const hasDay = moment.isCertain("day") || moment.isCertain("weekday");
      const date: Mention = { ...span, kind: "date", readings: [spellDate(part("year"), part("month"), part("day"))] };
      const time: Mention = { ...span, kind: "time", readings: [`${pad(part("hour"))}:${pad(part("minute"))}`] };
      return [...(hasDay ? [date] : []), ...(moment.isCertain("hour") ? [time] : [])];
    });
    if (found.length > 0) message.take(span);
    return found;
  });
}

/** "A week from tomorrow", "two days before March 4". */
function applyOffset(message: Message, mention: Mention): void {
  const [said, count = "", unit, way] = OFFSET.exec(message.before(mention)) ?? [];
  if (!said || (way === "from" && /\bfor $/.test(message.before(mention).slice(0, -said.length)))) return;
  const days = (smallNumber(count) || 1) * (unit === "week" ? 7 : 1) * (way === "before" ? -1 : 1);
  mention.readings = mention.readings
    .map(String)
    .filter(isRealDate)
    .map((date) => addDays(date, days));
  mention.start -= said.length;
  message.take(mention);
}

/** Joins each time with the date said nearest to it, or else with the day that is already stored. */
function joinMoments(found: Mention[], slots: Slot[], timeZone: string): Mention[] {
  const dates = found.filter(({ kind }) => kind === "date");
  const [stored, other] = slots.filter(({ kind, current }) => kind === "date-time" && current !== undefined);
  const storedDay = stored && !other ? [wallClock(Date.parse(String(stored.current)), timeZone).slice(0, 10)] : [];
  return found
    .filter(({ kind }) => kind === "time")
    .map((time) => {
      const gap = (date: Mention) => Math.max(date.start - time.end, time.start - date.end);
      const [date] = dates.toSorted((a, b) => gap(a) - gap(b));
      const readings = (date?.readings ?? storedDay).flatMap((day) =>
        time.readings.flatMap((clock) => instantsOf(String(day), String(clock), timeZone)),
      );
      const { start, end } = date && gap(date) <= " around ".length ? date : time;
      return { kind: "date-time", readings, start: Math.min(start, time.start), end: Math.max(end, time.end) };
    });
}

/** The stored start of a period whose end is being asked for. */
function startOf(dates: Slot[]): string | undefined {
  const { first, last } = endsOf(dates);
  return last?.isAsked && typeof first?.current === "string" ? first.current : undefined;
}

/** Dates, times and instants. They are taken even if no slot wants them, so that their digits are not read as counts. */
export async function findMoments(message: Message, slots: Slot[], input: RulesInput): Promise<Mention[]> {
  const { timeZone, locale } = input;
  const ofKind = (...kinds: Kind[]) => slots.filter(({ kind }) => kinds.includes(kind));
  const isAsked = (...kinds: Kind[]) => ofKind(...kinds).some((slot) => slot.isAsked);
  const dated = ofKind("date", "date-time").filter((slot) => slot.isAsked || !isAsked("date", "date-time"));
  const allSay = (pattern: RegExp) =>
    dated.length > 0 && dated.every(({ names, hint }) => pattern.test(`${names.join(" ").toLowerCase()} ${hint}`));
  const clock = wallClock(input.now, timeZone);
  const isEnglish = languageOf(locale) === "en";
  const context: DateContext = {
    today: clock.slice(0, 10),
    start: startOf(ofKind("date")),
    locale,
    needsYear: allSay(BIRTH),
    looksBack: allSay(BIRTH) || allSay(PAST),
    isExpected: isAsked("date", "date-time"),
  };
  const instants = message.takeAll(INSTANT, ([said, zone]) => {
    if (!zone)
      return { kind: "date-time" as const, readings: instantsOf(said.slice(0, 10), said.slice(11, 16), timeZone) };
    const instant = new Date(said.toUpperCase());
    return { kind: "date-time" as const, readings: Number.isNaN(instant.getTime()) ? [] : [instant.toISOString()] };
  });
  const found = findNumericDates(message, context);
  const isWanted = ofKind("time", "date-time").length > 0;
  const isExpected = isAsked("time", "date-time") && !isAsked("number");
  if (!isEnglish)
    found.push(...findTimes(message, { isEnglish, isWanted, isExpected: isExpected && !/\p{L}/u.test(message.rest) }));
  if (isEnglish) found.push(...findEnglishDates(message, context));
  for (const mention of isEnglish ? found : []) applyOffset(message, mention);
  if (ofKind("date", "time", "date-time").length > 0) found.push(...(await parseWithChrono(message, clock, context)));
  if (isEnglish) found.push(...findTimes(message, { isEnglish, isWanted, isExpected }));
  // "After Monday" names a bound, not a day.
  for (const mention of found) if (BOUND.test(message.before(mention))) mention.readings = [];
  const joined = ofKind("date-time").length > 0 ? joinMoments(found, slots, timeZone) : [];
  return [...instants, ...joined, ...found];
}
