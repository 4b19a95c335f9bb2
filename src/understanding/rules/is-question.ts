import { Message } from "./message.js";

const OPENER =
  "(?:(?:hi|hello|hey|ok|okay|so|and|but|also|wait|sorry|um|oh|yes|no|first|btw|by the way|quick question|please)[ ,:]+)*";
const VERB = "is|are|was|were|do|does|did|can|could|will|would|should|may|has|have";
const FORMS = [
  `(?:what|where|when|who|why|how)(?:'?s|'re| (?:${VERB}|about|if|come))`,
  "how (?:much|many|long|far|late|early|often|soon|big|old|to)",
  `(?:what|which|whose)(?: (?!i |we |a )\\w+){1,2} (?:${VERB})`,
  "(?:is|are|was|were|does|did|can|could|will|would|should|may|has)(?:n'?t)? (?:i|we|you|there|they|my|your)",
  "(?:is|are|does) (?!fine|ok|good|not|for |just |only )\\w+ \\w+",
  "(?:do|have)(?:n'?t)? (?:i|we|you|they)",
  "(?:tell me|i(?:'d like| would like| want| need) to know) (?:wh\\w+|how|if|about|more)",
  "i(?: was|'?m| am)? wonder(?:ing)?|any idea",
];
const ASKS = new RegExp(`^which (?:is|are)\\b|(?:^|[.!,;\\n] ?)${OPENER}(?:${FORMS.join("|")})\\b`);

/** Whether the message asks something, with or without a question mark. */
export function isQuestion(text: string): boolean {
  return /[?？؟¿](?!\w+=)/.test(text) || ASKS.test(new Message(text).plain);
}

/** Whether a question wants to be told something, unlike "Can you make it 3?" or "How about Friday?". */
export function seeksInformation(plain: string): boolean {
  const proposes =
    /\b(?:(?:how|what) about|why not|how (?:does|would) .* sound|is it (?:possible|ok|okay) to (?:get|have|do|make|book)|(?:can|could|may|shall) (?:i|we) (?:please |just |also )?(?:have|get|do|make|go|book|take|change|try|say|come|leave|add)|(?:can|could|would|will) (?:you|it) (?:please |just |also )?(?!tell|explain)\w+)\b|\b(?:ok|okay|fine|possible|alright|work)\W*$/;
  return (ASKS.test(plain) || /^(?:what|which|who|where|when|why|how)\b.*\?$/.test(plain)) && !proposes.test(plain);
}

/** The sentences that tell, without those that ask. */
export function withoutQuestions(text: string): string {
  const sentences = text.split(/(?<=[.!?\n])\s+|[,;] (?:and |but )?(?=(?:what|where|when|how|is|are|do|does|can)\b)/i);
  const telling = sentences.filter((sentence) => !seeksInformation(new Message(sentence).plain));
  return telling.length === sentences.length ? text : telling.join(" ");
}
