import type { Message, Span } from "./message.js";

const BETWEEN =
  "a|an|the|any|my|on|at|for|in|to|be|of|it|that|with|really|want|need|like|do|make|have|get|go|take|use|come|think|mean|say|stay|book|add|free|available|interested";
const BEFORE = new RegExp(
  String.raw`(?:\b(?:not|never|without|except|neither|nor|dont|cant|cannot|wont|hate|dislike|(?:tired|sick) of|(?:fed up|done) with|avoid|instead of|rather than|other than|apart from|no longer|no more|no need|nao|nicht|pas|sin|sem|sans|ohne)|n't)(?: (?:${BETWEEN}))* $`,
);
const AFTER =
  /^(?: one)? (?:(?:is|are|was|does|do|would|wo|will)(?:n'?t| not)\b(?! (?:be )?(?:a problem|an issue|bad))|(?:is|are) (?:too|no good|bad|wrong|out|impossible|unnecessary)\b|not (?:needed|required|necessary)\b)/;

/** Whether the message speaks against what the span names. `byNo`: a plain "no" counts, as in "no olives". */
export function isNegated(message: Message, span: Span, byNo: boolean): boolean {
  const before = message.before(span);
  if (/\b(?:any|every)\w*(?: \w+)? but(?: the| on)? $/.test(message.rest.slice(0, span.start))) return true;
  if (BEFORE.test(before) || (byNo && /\b(?:no|non)[ -]$/.test(before))) return !/\bwhy not\b/.test(before);
  // "Not the Plaza or the Grand"
  const earlier = /■+ (?:or|nor)(?: the| on| at)? $/.exec(before);
  if (earlier) {
    const start = span.start - earlier[0].length;
    return isNegated(message, { start, end: start + earlier[0].lastIndexOf("■") + 1 }, byNo);
  }
  return AFTER.test(message.after(span));
}
