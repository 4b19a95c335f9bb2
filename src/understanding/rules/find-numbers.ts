import { type Message, spanOf } from "./message.js";
import { NUMBER_WORD, smallNumber } from "./number-words.js";
import type { Mention } from "./slots.js";
import { languageOf } from "./words.js";

const DIGITS =
  /(?<![\p{L}\p{N}/:.,]|[\p{L}\p{N}]-)((?:-|minus |negative )?)([$€£¥]?)(\d{1,3}(?:[ ']\d{3})+(?:[.,]\d+)?|\d+(?:[.,]\d+)*|\.\d+)(k\b| (?:hundred|thousand|grand|million)\b)?(?![\p{N}]|[/:.,-]\d|(?!(?:x|ppl|pax|usd|eur|gbp|kg|km|cm|lbs?|yo|yrs?)\b)[a-z])/gu;
const SCALES: Record<string, number> = { "": 1, hundred: 100, k: 1e3, thousand: 1e3, grand: 1e3, million: 1e6 };
const WORDS = new RegExp(`\\b(minus |negative )?(${NUMBER_WORD})\\b(?!')`, "g");
const LARGE = /\b(?:hundred|thousand|million|billion|dozen|point|and a half)\b/;
/** The recognizer is slow on long runs of number words. */
const MAX_RECOGNIZED = 250;
const RECOGNIZED: Record<string, string> = {
  en: "en-us",
  es: "es-es",
  fr: "fr-fr",
  pt: "pt-br",
  zh: "zh-cn",
  ja: "ja-jp",
};

/** "One" that stands for a thing, as in "the big one" or "one moment". */
const PRONOUN_BEFORE = /\b(?:(?:the|that|this|a|an) (?:\S+ )?|(?:which|no|any|every|each|another) |■ )$/;
const PRONOUN_AFTER = /^[ -](?:moment|sec|second|minute|more|thing|question|way|that|which|of (?:the|my|those|them))\b/;

function decimalMarkOf(locale: string): string | undefined {
  return new Intl.NumberFormat(locale).formatToParts(1.5).find(({ type }) => type === "decimal")?.value;
}

/** What digits with separators can mean. Only "1.500" and "1,500" depend on the locale. */
function readDigits(spelled: string, locale: string | undefined): number[] {
  const digits = spelled.replace(/[ ']/g, "");
  const marks = digits.match(/[.,]/g) ?? [];
  const last = marks.at(-1);
  if (!last) return [Number(digits)];
  const whole = Number(digits.replace(/[.,]/g, ""));
  const cut = digits.lastIndexOf(last);
  const fraction = Number(`${digits.slice(0, cut).replace(/[.,]/g, "")}.${digits.slice(cut + 1)}`);
  const isGrouped = (text: string) => /^[1-9]\d{0,2}(?:[.,]\d{2,3})*[.,]\d{3}$/.test(text);
  if (marks.length > 1 && marks[0] === last) return isGrouped(digits) ? [whole] : [];
  if (marks.length > 1) return isGrouped(digits.slice(0, cut)) ? [fraction] : [];
  if (!isGrouped(digits)) return [fraction];
  if (locale) return [decimalMarkOf(locale) === last ? fraction : whole];
  return [whole, fraction];
}

async function recognize(message: Message, culture: string): Promise<Mention[]> {
  const loaded = await import("@microsoft/recognizers-text-number");
  const { recognizeNumber } = loaded;
  // Other languages' number words need their accents.
  const text = message.rest.replace(/[^■]+/g, (part, at) => message.text.slice(at, at + part.length).toLowerCase());
  return recognizeNumber(text.replace(/\d/g, "■"), culture).flatMap(({ start, text: said, resolution }) => {
    const span = { start, end: start + said.length };
    const value = Number(String(resolution?.value).replace(",", "."));
    // In many languages "one" is also the article.
    const isWanted = culture === "en-us" ? LARGE.test(said) : value !== 1 || message.isAll(span);
    if (!isWanted || !Number.isFinite(value)) return [];
    return [message.take<Mention>({ ...span, kind: "number", readings: [value] })];
  });
}

/** "20 dollars and 50 cents" and "half of 100" hold numbers, none of which is the amount. */
function isWorkedOut(text: string): boolean {
  const hasCents = /\b(?:cents?|pence)\b/.test(text) && /\b(?:dollar|buck|euro|pound)s?\b|[$€£]/.test(text);
  return hasCents || /\bhalf of\b/.test(text);
}

export async function findNumbers(message: Message, locale: string | undefined): Promise<Mention[]> {
  const language = languageOf(locale);
  if (language === "en" && isWorkedOut(message.rest)) return [];
  const found = message.takeAll(DIGITS, (match) => {
    const [said, sign, currency = "", digits = "", scale = ""] = match;
    if (said === "1" && /^ (?:sec|mo|moment)\b/.test(message.after(spanOf(match)))) return undefined;
    const factor = (sign ? -1 : 1) * (SCALES[scale.trim()] ?? 1);
    const readings = readDigits(
      digits,
      locale ?? (/[$£]/.test(currency) && digits.includes(",") ? "en" : undefined),
    ).map((value) => (factor === 1 ? value : Number((value * factor).toPrecision(15)) || 0));
    const isExact = readings.length > 0 && readings.every((value) => Math.abs(value) <= Number.MAX_SAFE_INTEGER);
    return isExact ? { kind: "number" as const, readings } : undefined;
  });
  const culture = RECOGNIZED[language];
  if (culture && message.rest.length <= MAX_RECOGNIZED && (language === "en" ? LARGE : /\p{L}/u).test(message.rest))
    found.push(...((await recognize(message, culture)) as typeof found));
  // The "two" of "two hundred" is not a number by itself.
  if (/\b(?:hundred|thousand|million|billion|dozen)\b|(?<!\bthe) grand\b(?! [a-z]{4})/.test(message.rest)) return found;
  const words = message.takeAll(WORDS, (match) => {
    const [, sign, word = ""] = match;
    const span = spanOf(match);
    // "Ten" is Polish for "this".
    if (language !== "en" && (word === "ten" || !message.isAll(span))) return undefined;
    if (word === "one" && (PRONOUN_BEFORE.test(message.before(span)) || PRONOUN_AFTER.test(message.after(span))))
      return undefined;
    return { kind: "number" as const, readings: [sign ? -smallNumber(word) : smallNumber(word)] };
  });
  return [...found, ...words];
}
