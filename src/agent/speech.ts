import type { PhraseName } from "../definition/wording.js";
import { fieldOf } from "../dialogue/collect.js";
import type { Utterance } from "./progress.js";
import { isAvailable } from "./route-changes.js";
import type { Turn } from "./turn.js";

/** All that the reply has to say, in order. */
export async function composeSpeech(turn: Turn): Promise<Utterance[]> {
  const { speech, closing, repeat, clarification, stop } = turn.progress;
  const question = turn.dialogue.active?.question;
  // A read-back is always written afresh, since a yes to it binds today's values.
  const isUnmoved = question?.stepId === repeat?.stepId && question?.kind !== "confirm" && speech.length === 0;
  if (repeat && isUnmoved) return [{ kind: "fixed", text: repeat.text }];
  const offer = clarification?.offer;
  if (offer && question?.fields.includes(fieldOf(offer, turn.definition.fields))) question.offer = offer;
  const isDue = clarification && (!clarification.offer || question?.offer === clarification.offer);
  const once = speech.filter(({ text }, index) => speech.findIndex((said) => said.text === text) === index);
  const all = [...once, ...(isDue ? [{ kind: "notice" as const, text: clarification.text }] : closing)];
  const notice = (phrase: PhraseName, params = {}): Utterance => ({
    kind: "notice",
    phrase,
    text: turn.wording.say(phrase, params),
  });
  if (all.some(({ kind, text }) => kind !== "aside" && text)) return all;
  if (turn.dialogue.active || stop === "max_steps_reached") return [...all, notice("goOn")];
  const isParting = all.some(({ text }) => [turn.wording.say("thanks"), turn.wording.say("goodbye")].includes(text));
  if (isParting) return all;
  const titles: string[] = [];
  for (const route of turn.definition.routes.values()) {
    if (titles.length < MAX_ROUTES_SAID && (await isAvailable(turn, route))) titles.push(route.title);
  }
  const greeting = turn.input.message === undefined && turn.history.length === 0 ? [notice("greeting")] : [];
  const offer =
    titles.length > 0 ? notice("capabilities", { routes: turn.wording.list(titles, "or") }) : notice("cannotAnswer");
  return [...greeting, ...all, offer];
}

const MAX_ROUTES_SAID = 8;

/** Built-in sentences beside a fixed reply are said by code, so that a fixed reply never costs a call. */
export function wantsModel(speech: readonly Utterance[]): boolean {
  return (
    speech.some(({ kind }) => kind === "prompt" || kind === "aside") || speech.every(({ kind }) => kind !== "fixed")
  );
}

/** The fixed texts that go before and after the model's words, which stand in for everything else. */
export function aroundModel(speech: readonly Utterance[]): { before: string[]; after: string[] } {
  const voiced = speech.findLastIndex(({ kind }) => kind !== "fixed");
  const fixedIn = (part: readonly Utterance[]) => part.flatMap(({ kind, text }) => (kind === "fixed" ? text : []));
  return { before: fixedIn(speech.slice(0, voiced)), after: fixedIn(speech.slice(voiced)) };
}
