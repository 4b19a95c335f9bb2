import type { Message, Span } from "./message.js";
import type { Mention, Slot } from "./slots.js";
import { FILLER, keywordsOf, wordsOf } from "./words.js";

/** "So" that draws a conclusion, unlike "3 or so", "thanks so much" and "so that I can sleep". */
const SO =
  /(?<!\b(?:or|think|hope|guess|if|is|are)) so (?!much\b|far\b|long\b|that (?:i|we)\b|(?:i|we|they|he|she) (?:can|could|don'?t|won'?t)\b(?!'t))/;
const DIRECTLY = /^(?:(?:make it|let'?s (?:say|do)|maybe|use|on|at|the) )*$/;
const DENIAL = /(?:n't|\b(?:not|never|cannot|cant|dont|wont))\b(?! (?:mind|wait)\b)/;
const BUSY =
  /(?<!\b(?:can|could|may) )\b(?:i|we)(?: work| have(?! to\b| time\b)|(?:'m|'re| am| are) (?:busy|away|working))\b/;
const WISH =
  /\b(?:want|need|like|love|prefer\w*|rather|use|take|choose|pick|try|go|book|make|put|pay|looking|interested|please|let'?s|(?:i|we)'(?:ll|d))\b/;
const APPROVAL =
  /\b(?:fine|ok|okay|alright|good|great|nice|lovely|perfect|ideal|better|best|right|correct|enough|choice|favou?rite|one|it|needed|wanted|required)\b/;
const PREDICATE = /^ (?:is|are|was|were|has|had|got|costs?|seems?|[a-z]{3,}ed$)(?!\w| ?■)/;
const SHARE = /■(?: \w+)? (?:for (?:each|every)|apiece)|■ for (?:me|myself|us)\b.*■ for /;

/** Whether the span stands before a "so" of its own sentence, which makes it the reason for what follows. */
function isReason(message: Message, span: Span, rivals: Span[]): boolean {
  const so = SO.exec(message.plain.slice(span.end).split(/[!?\n]|(?<!\.m)\. /)[0] ?? "");
  if (!so) return false;
  const from = span.end + so.index + so[0].length;
  const rival = rivals.find(({ start }) => start >= from);
  // In "7 am so I'm ready by 9 am" either may be the answer, so both stay and the agent asks.
  return !rival || DIRECTLY.test(message.plain.slice(from, rival.start));
}

/** Whether the words that lead up to a day or a time rule it out: "I work in the…", "I can't manage the…". */
export function rulesOut(before: string): boolean {
  return BUSY.test(before) || DENIAL.test(before);
}

/** The message without the clauses that give a reason or rule something out. */
export function withoutReasons(plain: string): string {
  const clauses = (plain.split(SO).at(-1) ?? "").split(/[,;]|\bbut\b/);
  return clauses.filter((clause) => !rulesOut(clause)).join(",");
}

/** The words before a value that are about it, and not about an earlier one. */
function leadUpTo(message: Message, span: Span): string {
  const parts = message.before(span).split(/■|\b(?:and|so)\b/);
  return parts.at(-1) ?? "";
}

/** Whether the message talks about a choice without picking it. */
function isRemark(message: Message, mention: Mention): boolean {
  const before = leadUpTo(message, mention);
  const after = message.after(mention).trimEnd();
  // "I can't afford to buy"
  if (DENIAL.test(before) && !/\bwhy not\b/.test(before)) return true;
  // "My credit card expired"
  if (PREDICATE.test(after) && !WISH.test(before + after) && !APPROVAL.test(after)) return true;
  // "I value flexibility"
  const [next] = wordsOf(after);
  if (/\b(?:i|we)(?: really)? $/.test(before) && next && !FILLER.has(next)) return true;
  // "I lost my debit card, use the other one"
  const later = message.rest.slice(mention.end + after.length).replace(/\bplease\b/g, "");
  return /\b(?:i|we)\b/.test(before) && !WISH.test(before + after) && WISH.test(later);
}

/** Whether a value is only mentioned on the way to the answer, or instead of one. Such a value is not stored. */
export function isInPassing(message: Message, mention: Mention, all: Mention[], slots: Slot[]): boolean {
  const { kind } = mention;
  if (!/^(?:choice|number|date|time|date-time)$/.test(kind) || mention.slots?.some(({ isList }) => isList))
    return false;
  const rivals = all.filter((other) => other !== mention && other.kind === kind);
  if (isReason(message, mention, rivals)) return true;
  // "One for each of my 3 kids" and "one for me and one for my son" are sums to work out.
  if (kind === "number") return SHARE.test(message.rest);
  const asked = (mention.slots ?? slots).filter((slot) => slot.isAsked && slot.kind === kind);
  if (asked.length === 0) return false;
  if (kind === "choice") return isRemark(message, mention);
  // "I have class on Monday", unless the class is what the question is about.
  const before = leadUpTo(message, mention);
  const topics = asked.flatMap(({ keywords, hint }) => [...keywords, ...keywordsOf(hint)]);
  const isOnTopic = keywordsOf(before).some((word) => word !== "work" && topics.includes(word));
  return BUSY.test(before) && !isOnTopic && !WISH.test(before);
}
