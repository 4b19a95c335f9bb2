import type { Route } from "../../definition/route.js";
import type { Edit, Understanding } from "../../dialogue/understanding.js";
import { asksForRoute, bestRoutes, coverage } from "./choose-route.js";
import { isProse } from "./free-text.js";
import { isQuestion, seeksInformation } from "./is-question.js";
import { MAX_SEARCHED } from "./message.js";
import { readAnswer } from "./read-answer.js";
import { aside, only, type Reading } from "./reading.js";
import { cancelledThing } from "./repair-phrases.js";
import { slotsOf } from "./slots.js";
import { keywordsOf, wordsOf } from "./words.js";

const MAX_COMPARED = 20;
const MAX_OFFERED = 6;

export async function enter(route: Route, { input }: Reading): Promise<Understanding> {
  const telling = {
    ...input,
    text: input.text.slice(0, MAX_SEARCHED),
    dialogue: { ...input.dialogue, active: undefined },
  };
  return { route: route.id, ...(await readAnswer(telling, route, await slotsOf(telling, route))) };
}

export function offer(routes: Route[], reading: Reading): Promise<Understanding> | Understanding {
  return routes.length === 1
    ? enter(routes[0] as Route, reading)
    : { edits: [], candidates: routes.map(({ id }) => id) };
}

/** Breaks a tie by which route can use most of the message. Without a tie, it takes a code or two values. */
async function byValues(tied: Route[], routes: Route[], { input }: Reading): Promise<Route[]> {
  const compared = tied.length > 0 ? tied : routes;
  if (compared.length > MAX_COMPARED) return tied.slice(0, MAX_OFFERED);
  const listed = { ...input, choicesFor: async (field: string) => input.definition.fields.listedChoices(field) };
  const weights: number[] = [];
  for (const route of compared) {
    const slots = await slotsOf(listed, route);
    const { edits } = await readAnswer(listed, route, slots);
    const isCode = ({ field }: Edit) => slots.some(({ path, kind }) => path === field && kind === "pattern");
    weights.push(edits.length + edits.filter(isCode).length);
  }
  const most = Math.max(...weights, tied.length > 0 ? 0 : 2);
  return compared.filter((_, index) => weights[index] === most).slice(0, MAX_OFFERED);
}

export async function readOutsideRoutes(reading: Reading): Promise<Understanding> {
  const { input, plain } = reading;
  const routes = [...input.definition.routes.values()];
  const best = bestRoutes(plain, routes, input);
  if (isQuestion(plain)) {
    const answered = aside(reading);
    const isAskedFor = best.some((route) => asksForRoute(plain, route));
    const isAbout = best.some((route) => coverage(keywordsOf(plain), route) >= 0.5);
    if (!isAskedFor && (answered.answer || (seeksInformation(plain) && !isAbout))) return answered;
  }
  const fitting = best.length === 1 ? best : await byValues(best, routes, reading);
  if (fitting.length > 0) return offer(fitting, reading);
  return cancelledThing(plain) ? only("cancel") : only("unclear");
}

/** The other routes that a message asks for outright. An answer in free text must be about nothing else. */
export function switchesTo({ input, plain, text }: Reading, active: Route): Route[] {
  const routes = [...input.definition.routes.values()];
  const words = keywordsOf(plain.replace(/\b(?:first|wait|before that)\b/g, ""));
  const asked = routes.filter((route) => {
    if (!asksForRoute(plain, route)) return false;
    if (!text || route === active) return true;
    const isSentence = wordsOf(plain).length > 1;
    return isSentence && coverage(words, route) >= (isProse(text) ? 1 : 0.5);
  });
  const best = bestRoutes(plain, asked.length > 0 ? [...new Set([...asked, active])] : [], input);
  return best.includes(active) ? [] : best;
}
