import { typeOf } from "../../definition/json-schema.js";
import type { Route } from "../../definition/route.js";
import type { Step } from "../../definition/step.js";
import { sameValue, union } from "../../definition/values.js";
import { fieldOf } from "../../dialogue/collect.js";
import { confirmationsBefore, valuesToConfirm } from "../../dialogue/confirmation.js";
import { sayChoices } from "../../dialogue/refusal.js";
import { rewind } from "../../dialogue/replay.js";
import { Requirements } from "../../dialogue/requirements.js";
import type { Question, RouteRun } from "../../dialogue/state.js";
import { hasAside, type Understanding } from "../../dialogue/understanding.js";
import { pathsOf } from "../../understanding/answer-schema.js";
import { cancelRoute } from "../steps/route-changes.js";
import type { Turn } from "../turn/turn.js";
import { type Taken, takeEdits } from "./take-edits.js";

interface Asked {
  route: Route;
  run: RouteRun;
  step: Step;
  question: Question;
}

/** Deals with what the user did beside giving values. `question` is the one that the message replied to. */
export async function repair(
  turn: Turn,
  understanding: Understanding,
  taken: Taken,
  question: Question | undefined,
  entered: boolean,
): Promise<void> {
  if (hasAside(understanding)) {
    const text = understanding.answer ?? turn.wording.say(understanding.smallTalk ?? "cannotAnswer");
    turn.progress.speech.push({ kind: "aside", text });
  }
  // A side question alone is neither an answer nor a failed attempt at one.
  if (understanding.act !== "aside") await takeReply(turn, understanding, taken, question, entered);
  if (understanding.doubt) askAboutDoubt(turn, understanding.doubt);
}

async function takeReply(
  turn: Turn,
  understanding: Understanding,
  taken: Taken,
  question: Question | undefined,
  entered: boolean,
): Promise<void> {
  const { act, candidates = [], doubt } = understanding;
  const { progress, route, wording } = turn;
  const run = turn.dialogue.active;
  const step = question && route?.getStep(question.stepId);
  const asked = route && run && step && question ? { route, run, step, question } : undefined;
  const didNothing = taken.changed.length === 0 && !taken.refused && !entered && !doubt;

  if (act === "repeat" && didNothing) {
    progress.holdEffects = true;
    const text = turn.history.findLast(({ role, interrupted }) => role === "assistant" && !interrupted)?.content;
    if (text) progress.repeat = { text, stepId: question?.stepId };
  } else if (candidates.length > 1 && !entered) {
    turn.dialogue.offeredRoutes = candidates;
    const routes = wording.list(
      candidates.map((id) => turn.definition.route(id).title),
      "or",
    );
    Object.assign(progress, { holdEffects: true, clarification: { text: wording.say("whichRoute", { routes }) } });
  } else if (asked?.question.kind === "collect") {
    await replyToQuestion(turn, asked, understanding, didNothing);
  } else if (asked && (asked.question.kind === "confirm" || asked.question.kind === "change")) {
    replyToReadBack(turn, asked, understanding, didNothing);
  } else if (route && run && !entered) {
    replyBeforeEffect(turn, route, run, understanding, taken);
  }
}

function askAboutDoubt(turn: Turn, doubt: NonNullable<Understanding["doubt"]>): void {
  const { progress, route, wording } = turn;
  const run = turn.dialogue.active;
  const doubted = fieldOf(doubt, turn.definition.fields);
  if (!run || !route?.userFields.includes(doubted)) return;
  const paths = new Map(pathsOf(doubted, turn.definition.fields.get(doubted).schema));
  const text = wording.say("ambiguous", { choices: sayChoices(doubt.readings, paths.get(doubt.field) ?? {}, wording) });
  progress.clarification = { text, offer: { field: doubt.field, choices: doubt.readings } };
  progress.blocked = union(progress.blocked, [doubted]);
  progress.counted.push(...route.getAllSteps().map(({ id }) => id));
  rewind(run, route, turn.data);
}

async function replyToQuestion(turn: Turn, asked: Asked, { act }: Understanding, didNothing: boolean): Promise<void> {
  const { route, run, step, question } = asked;
  const needs = new Requirements(turn.definition.fields, route, run);
  const missing = needs.missing(question.fields, turn.data);
  const [only] = missing.length === 1 ? missing : [];
  const isYesOrNo = didNothing && (act === "yes" || act === "no");
  if (isYesOrNo && only && typeOf(turn.definition.fields.get(only).schema) === "boolean") {
    await takeEdits(turn, [{ op: "set", field: only, value: act === "yes" }], [only], "rules");
    return;
  }
  const cursor = route.getStep(run.cursor) ?? step;
  const required = missing.filter((field) => needs.isRequired(field, step) || needs.isRequired(field, cursor));
  // "Any special requests?" "No."
  if (act === "skip" || (isYesOrNo && act === "no" && required.length === 0)) {
    const optional = missing.filter((field) => !required.includes(field));
    run.declined = union(run.declined, optional);
    const halfGiven = optional.filter((field) => turn.data[field] !== undefined);
    await takeEdits(
      turn,
      halfGiven.map((field) => ({ op: "clear", field })),
      halfGiven,
      "rules",
    );
    if (required.length > 0) turn.notify("required", { fields: turn.labels(required) });
    else if (!turn.hasModel) turn.notify("skipped");
  } else if (didNothing && missing.length > 0) {
    turn.progress.missed = true;
    if (act === "unclear" || !turn.hasModel) turn.notify("unclear");
  }
}

function replyToReadBack(turn: Turn, asked: Asked, { act }: Understanding, didNothing: boolean): void {
  const { route, run, step, question } = asked;
  const visit = run.visits[step.id];
  if (!didNothing || !visit) return;
  if (act === "yes" && question.kind === "confirm") {
    if (sameValue(visit.shown, valuesToConfirm(route, step, turn.data))) visit.confirmed = visit.shown;
  } else if (act === "no" && question.kind === "confirm") {
    turn.progress.rejected = true;
  } else if (act === "unclear") {
    turn.notify("unclear");
    turn.progress.rejected = question.kind === "change";
  }
}

/** The route stands at a failure, a pause or the cap on steps, and would go on with this message. */
function replyBeforeEffect(turn: Turn, route: Route, run: RouteRun, { act }: Understanding, taken: Taken): void {
  const step = route.getStep(run.cursor);
  if (!step || turn.progress.verdict) return;
  if (!taken.refused && (act === "yes" || taken.changed.length > 0)) delete run.visits[step.id]?.held;
  if (act !== "no" || taken.changed.length > 0) return;
  const confirmation = confirmationsBefore(route, step, run).at(-1);
  const isEffectAhead = route.graph.ahead(step.id).some((later) => later.run && !run.visits[later.id]?.ran);
  if (confirmation && isEffectAhead) {
    delete run.visits[confirmation.id]?.confirmed;
    turn.progress.rejected = true;
    rewind(run, route, turn.data);
  } else if (run.question?.kind === "retry") cancelRoute(turn, { goingOn: false });
  else if (!run.question && turn.history.length > 0 && Object.keys(run.visits).length > 0)
    turn.progress.holdEffects = true;
}
