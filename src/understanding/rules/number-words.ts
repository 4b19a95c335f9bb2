const UNITS = "one two three four five six seven eight nine".split(" ");
const TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split(" ");
const TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split(" ");
const RANKS = `first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth
  fifteenth sixteenth seventeenth eighteenth nineteenth twentieth`.split(/\s+/);

const VALUES = new Map<string, number>([
  ...[...UNITS, ...TEENS].map((word, index) => [word, index + 1] as const),
  ...TENS.map((word, index) => [word, 20 + index * 10] as const),
  ...RANKS.map((word, index) => [word, index + 1] as const),
  ["thirtieth", 30],
]);

const any = (words: string[]) => `(?:${words.join("|")})`;

/** Patterns for the small English numbers that clock times, days and positions are built from. */
export const HOUR_WORD = any([...UNITS, ...TEENS.slice(0, 3)]);
export const NUMBER_WORD = `(?:${any(TENS)}(?:[ -]${any(UNITS)})?|${any([...TEENS, ...UNITS])}|zero)`;
export const MINUTE_WORD = `(?:${any(TENS.slice(0, 4))}(?:[ -]${any(UNITS)})?|${any(TEENS)}|oh?[ -]${any(UNITS)})`;
export const RANK = `(?:\\d\\d?(?:st|nd|rd|th)|(?:(?:twenty|thirty)[ -])?${any(RANKS)}|thirtieth)`;

/** The value of digits, or of what one of the patterns above matched. */
export function smallNumber(text: string): number {
  if (/^\d/.test(text)) return Number.parseInt(text, 10);
  return text.split(/[ -]/).reduce((sum, word) => sum + (VALUES.get(word) ?? 0), 0);
}
