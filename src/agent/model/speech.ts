import type { PhraseName } from "../../definition/wording.js";
import { fieldOf } from "../../dialogue/collect.js";
import { isAvailable } from "../steps/route-changes.js";
import type { Utterance } from "../turn/progress.js";
import type { Turn } from "../turn/turn.js";

const MAX_ROUTES_SAID = 8;

/** All that the reply has to say, in order. */
export async function composeSpeech(turn: Turn): Promise<Utterance[]> {
  const { speech, repeat } = turn.progress;
  const question = turn.dialogue.active?.question;
  // A read-back is always written afresh, since a yes to it binds today's values.
  const isUnmoved = question?.stepId === repeat?.stepId && question?.kind !== "confirm" && speech.length === 0;
  if (repeat && isUnmoved) return [{ kind: "fixed", text: repeat.text }];
  const once = speech.filter(({ text }, index) => speech.findIndex((said) => said.text === text) === index);
  const all = [...once, ...closingOf(turn)];
  return all.some(({ kind, text }) => kind !== "aside" && text) ? all : withWayOn(turn, all);
}

/** The open question or, in its place, one about the message itself, whose readings then become the choices. */
function closingOf(turn: Turn): Utterance[] {
  const { closing, clarification } = turn.progress;
  if (!clarification) return closing;
  const question = turn.dialogue.active?.question;
  const { offer, text } = clarification;
  if (offer) {
    if (!question?.fields.includes(fieldOf(offer, turn.definition.fields))) return closing;
    question.offer = offer;
  }
  return [{ kind: "notice", text }];
}

/** For a reply that would otherwise leave the user not knowing what to do next. */
async function withWayOn(turn: Turn, speech: Utterance[]): Promise<Utterance[]> {
  const { wording } = turn;
  const notice = (phrase: PhraseName, params = {}): Utterance => ({
    kind: "notice",
    phrase,
    text: wording.say(phrase, params),
  });
  if (turn.dialogue.active) return [...speech, notice("goOn")];
  if (speech.some(({ text }) => [wording.say("thanks"), wording.say("goodbye")].includes(text))) return speech;
  const titles: string[] = [];
  for (const route of turn.definition.routes.values()) {
    if (titles.length < MAX_ROUTES_SAID && (await isAvailable(turn, route))) titles.push(route.title);
  }
  const greeting = turn.input.message === undefined && turn.history.length === 0 ? [notice("greeting")] : [];
  const routes = wording.list(titles, "or");
  return [...greeting, ...speech, routes ? notice("capabilities", { routes }) : notice("cannotAnswer")];
}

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

/** A prompt is said as written only by an agent that is meant to run on rules. For any other it is private. */
export function inCodeWords(turn: Turn, said: Utterance): string {
  const { defaultRole, options } = turn.runtime;
  if (said.kind !== "prompt" || said.guidance === undefined || !defaultRole || options.fallbackToRules)
    return said.text;
  return said.asks ? turn.wording.say("ask", { fields: turn.labels(said.asks) }) : "";
}
