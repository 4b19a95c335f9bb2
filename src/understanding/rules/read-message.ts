import type { Route } from "../../definition/route.js";
import type { Act, Edit, Understanding } from "../../dialogue/understanding.js";
import { asksForRoute, bestRoutes, coverage, pickOfferedRoute } from "./choose-route.js";
import { isProse } from "./free-text.js";
import { isQuestion, seeksInformation, withoutQuestions } from "./is-question.js";
import { answerFromKnowledge } from "./knowledge.js";
import { MAX_SEARCHED, Message } from "./message.js";
import { hasValues, readAnswer } from "./read-answer.js";
import { readShortcut } from "./read-shortcut.js";
import { leftOver, readValues, setTo, type Values } from "./read-values.js";
import { asksForPerson, cancelledThing, repairActOf, smallTalkOf, withdrawnSlots } from "./repair-phrases.js";
import type { RulesInput } from "./rules-input.js";
import { type Slot, slotsOf } from "./slots.js";
import { keywordsOf, wordsOf } from "./words.js";
import { bareYesOrNo, leadingYesOrNo } from "./yes-no.js";

/** One message with the route that it arrives in, if any. */
interface Reading {
  input: RulesInput;
  plain: string;
  route?: Route;
  slots: Slot[];
  /** The free-text slot that is being asked for. */
  text?: Slot;
}

const MAX_COMPARED = 20;
const MAX_OFFERED = 6;

const only = (act: Act): Understanding => ({ act, edits: [] });

/** Reads any message, for an agent that has no model. */
export async function readMessage(input: RulesInput): Promise<Understanding> {
  const { definition, dialogue } = input;
  const route = dialogue.active && definition.routes.get(dialogue.active.routeId);
  const slots = route ? await slotsOf(input, route) : [];
  const text = slots.find(({ isAsked, kind }) => isAsked && kind === "text");
  if (input.text.length > MAX_SEARCHED && route)
    return text && !text.isList ? { edits: [setTo(text, input.text.trim())] } : only("unclear");
  const reading: Reading = { input, plain: new Message(input.text).plain, route, slots, text };
  const picked = pickOfferedRoute(reading.plain, input);
  if (picked) return enter(picked, reading);
  return (
    (await readShortcut(input)) ??
    readRepair(reading) ??
    (route ? await readInRoute(reading, route) : await readOutsideRoutes(reading))
  );
}

function readRepair({ input, plain, route, slots, text }: Reading): Understanding | undefined {
  const routes = [...input.definition.routes.values()];
  const spells = (choice: unknown) =>
    ` ${wordsOf(plain).join(" ")} `.includes(` ${wordsOf(String(choice)).join(" ")} `);
  const isAnswer = slots.some(
    ({ isAsked, kind, choices }) =>
      isAsked && (kind === "boolean" ? /\b(?:not|pass)\W*$/.test(plain) : kind === "choice" && choices?.some(spells)),
  );
  const act = isAnswer ? undefined : repairActOf(plain);
  const isName = text?.names.some((name) => /name\b/i.test(name)) && /^\p{Lu}\p{Ll}+$/u.test(input.text.trim());
  // With nothing in progress, "cancel" may be the name of a route.
  const isRouteName =
    !route && routes.some((one) => coverage(keywordsOf(plain), one) === 1 && asksForRoute(plain, one));
  if (act && !isRouteName && !(act === "skip" && isName && /^skip$/.test(plain))) return only(act);
  if (asksForPerson(plain) && !(text && isProse(text)) && !routes.some((one) => coverage(keywordsOf(plain), one) === 1))
    return only("handoff");
  const smallTalk = smallTalkOf(plain);
  if (smallTalk) return { ...only("aside"), smallTalk };
  if (!route) return undefined;

  const thing = text && isProse(text) ? undefined : cancelledThing(plain);
  const isOwnWord = routes.some((one) => coverage(keywordsOf("cancel"), one) === 1 && coverage(thing ?? [], one) > 0);
  if (
    thing &&
    (!isOwnWord || /\bthis\b/.test(plain)) &&
    (coverage(thing, route) === 1 || /\b(?:request|form|process|order|booking)\b/.test(plain))
  )
    return only("cancel");
  const kind = input.dialogue.active?.question?.kind;
  const stored = slots.filter(({ current }) => current !== undefined);
  const withdrawn = withdrawnSlots(plain, stored, kind === "change" || (kind === "confirm" && /^no\b,/.test(plain)));
  if (withdrawn.length > 0) return { edits: withdrawn.map(({ path }) => ({ op: "clear", field: path })) };
  return undefined;
}

async function enter(route: Route, { input }: Reading): Promise<Understanding> {
  const telling = {
    ...input,
    text: input.text.slice(0, MAX_SEARCHED),
    dialogue: { ...input.dialogue, active: undefined },
  };
  return { route: route.id, ...(await readAnswer(telling, route, await slotsOf(telling, route))) };
}

function offer(routes: Route[], reading: Reading): Promise<Understanding> | Understanding {
  return routes.length === 1
    ? enter(routes[0] as Route, reading)
    : { edits: [], candidates: routes.map(({ id }) => id) };
}

function aside({ input, plain, route }: Reading): Understanding {
  const answer = answerFromKnowledge(plain, input, route);
  return { ...only("aside"), ...(answer && { answer }) };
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

async function readOutsideRoutes(reading: Reading): Promise<Understanding> {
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
function switchesTo({ input, plain, text }: Reading, active: Route): Route[] {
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

/** The message without its side questions. A story may hold questions of its own, and some fields ask for one. */
function tellingPart({ input, plain, text }: Reading): string {
  if (!text) return withoutQuestions(input.text);
  if (!isProse(text)) return /^\w+\?+$/.test(plain) ? "" : withoutQuestions(input.text);
  const isOnlyQuestion = plain.endsWith("?") && !/[.!,]/.test(plain) && seeksInformation(plain);
  return isOnlyQuestion && !/question|quer|message/i.test(text.names.join()) ? "" : input.text;
}

/** "Is there anything on the 5th?" answers "Which day?". */
async function readAvailability({ input, plain, slots }: Reading, route: Route): Promise<Values> {
  const asked = slots.filter(({ isAsked, kind }) => isAsked && /^(?:date|time)/.test(kind));
  const isAbout = /\b(?:(?:is|are) there|do you have|anything|something|availab\w+|free)\b/.test(plain);
  return isAbout && asked.length > 0 ? readValues(new Message(input.text), asked, input, route) : { edits: [] };
}

async function readInRoute(reading: Reading, route: Route): Promise<Understanding> {
  const { input, plain, slots, text } = reading;
  const question = input.dialogue.active?.question;
  const answer = bareYesOrNo(plain, input.locale);
  const isNone = /^(?:none|nothing|no(?:thing)? (?:else|more))\b\W*(?:thanks|thank you)?\W*$/.test(plain);
  if (answer && !slots.some(({ isAsked, kind }) => isAsked && kind === "boolean")) {
    const values = text || question?.offer?.choices.length !== 1 ? undefined : await readAnswer(input, route, slots);
    return values && hasValues(values) ? values : only(answer);
  }
  const words = keywordsOf(plain);
  if (
    text &&
    wordsOf(plain).length > 1 &&
    coverage(words, route) === 1 &&
    asksForRoute(plain, route) &&
    words.length <= keywordsOf(route.title).length
  )
    return only("repeat");
  if (isNone && slots.some(({ isAsked, isList }) => isAsked && (isList || text))) return only("no");

  const others = switchesTo(reading, route);
  const isFullName = others.some((other) => keywordsOf(other.title).every((word) => keywordsOf(plain).includes(word)));
  if (others.length > 0 && (text || isFullName)) return offer(others, reading);
  const telling = tellingPart(reading);
  const values = await readAnswer({ ...input, text: telling }, route, slots);
  const answersAsked =
    values.doubt || values.edits.some(({ field }) => slots.some(({ path, isAsked }) => isAsked && path === field));
  if (others.length > 0 && !answersAsked) return offer(others, reading);
  if (telling !== input.text) {
    const asked = { ...reading, plain: new Message(input.text.replace(telling, "")).plain };
    const answered = aside(asked);
    const wished = answered.answer || hasValues(values) ? undefined : await readAvailability(reading, route);
    return wished && hasValues(wished) ? wished : { ...answered, ...values };
  }
  if (question?.kind === "confirm" || question?.kind === "retry") {
    const act = await confirmationIn(reading, route);
    if (act) return { act, ...values };
  }
  if (hasValues(values)) return values;
  if (isQuestion(plain)) return aside(reading);
  const declines = leadingYesOrNo(plain, input.locale).answer === "no" && /^no\b(?:,| thank)/.test(plain);
  // The opening message of a route that was entered unasked needs no answer.
  return declines && question?.kind === "collect" ? only("no") : question ? only("unclear") : { edits: [] };
}

/** A yes counts only if the rest of the message repeats stored values or the route's own words. */
async function confirmationIn({ input, plain, slots }: Reading, route: Route): Promise<Act | undefined> {
  const { answer, rest } = leadingYesOrNo(plain, input.locale);
  const isOrder =
    wordsOf(rest)
      .join(" ")
      .replace(/^please | please$/g, "") === `${wordsOf(route.title)[0]} it`;
  if (isOrder && wordsOf(plain).join(" ").endsWith(rest) && !/\bno\b|\bdon'?t|\bnot\b|\?|\bcancel|\bstop/.test(plain))
    return "yes";
  if (answer !== "yes") return answer;
  if (
    /\b(?:but|if|maybe|not|instead|actually|rather|only|when|should|for|at|on|to)\b/.test(rest) ||
    plain.includes("?")
  )
    return undefined;
  const message = new Message(rest);
  const { edits } = await readValues(message, slots, input, route);
  const unread = leftOver(message, []).filter((word) => !/^(?:send|submit|ahead|all|right|correct)$/.test(word));
  const isAccounted = edits.length > 0 || message.rest === message.plain;
  return isAccounted && (unread.length === 0 || (unread.length === 1 && unread[0] === keywordsOf(route.title)[0]))
    ? "yes"
    : undefined;
}
