import type { Template } from "../../definition/options.js";
import type { Route } from "../../definition/route.js";
import type { Step } from "../../definition/step.js";
import { isStatic, render } from "../../definition/template.js";
import { humanize } from "../../definition/text.js";
import { type Choice, isRecord } from "../../definition/values.js";
import { MASK } from "../../definition/wording.js";
import { valuesToConfirm } from "../../dialogue/confirmation.js";
import type { Question, RouteRun } from "../../dialogue/state.js";
import type { Utterance } from "../turn/progress.js";
import type { Turn } from "../turn/turn.js";

export async function choicesOf(turn: Turn, field: string): Promise<readonly Choice[] | undefined> {
  return turn.vetter.choicesFor(field, turn.data).catch((error) => {
    turn.log("error", `The choices of "${field}" threw`, error);
    return undefined;
  });
}

/** What a step says when it is not asking for a field. */
export function tell(turn: Turn, step: Step): Utterance[] {
  const say = (template: Template) => (isStatic(template) ? template : render(template, turn.scope()));
  if (step.reply !== undefined) return [{ kind: "fixed", text: say(step.reply) }];
  if (step.prompt === undefined) return [];
  const text = say(step.prompt);
  return [{ kind: "prompt", text, guidance: text, step: { id: step.id, routeId: step.routeId } }];
}

export function pose(turn: Turn, run: RouteRun, question: Question, closing: Utterance[]): void {
  run.question = question;
  turn.progress.closing = closing;
}

/** The labels of what is missing: for a half-filled object, its missing parts. */
function missingLabels(turn: Turn, fields: readonly string[]): string {
  const labels = fields.flatMap((name) => {
    const { schema, label } = turn.definition.fields.get(name);
    const value = turn.data[name];
    const parts = isRecord(value) ? (schema.required ?? []).filter((part) => value[part] === undefined) : [];
    return parts.length > 0 ? parts.map((part) => schema.properties?.[part]?.title ?? humanize(part)) : label;
  });
  return turn.wording.list(labels, "and");
}

/** Asks for fields, in the step's own words if it is the one that collects them. */
export async function askFor(turn: Turn, run: RouteRun, step: Step, fields: string[]): Promise<void> {
  const { wording, progress } = turn;
  const isOwn = fields.every((field) => step.asks.includes(field));
  const [own] = isOwn ? tell(turn, step) : [];
  const labels = { fields: missingLabels(turn, fields) };
  let text = own?.text ?? wording.say("ask", labels);
  const isPartial = fields.some((field) => isRecord(turn.data[field])) || fields.length < step.asks.length;
  if (own && isPartial) {
    const rest = wording.say("stillNeeded", labels);
    text = progress.answering?.id === step.id ? rest : `${text} ${rest}`;
  }
  let offer: Question["offer"];
  for (const field of fields) {
    const choices = offer ? undefined : await choicesOf(turn, field);
    if (choices) offer = { field, choices: [...choices] };
  }
  const ref = { id: step.id, routeId: step.routeId };
  const worded: Utterance = { kind: "prompt", text, guidance: own?.text, step: ref, asks: fields };
  pose(turn, run, { kind: "collect", stepId: step.id, fields, offer }, [own?.kind === "fixed" ? own : worded]);
}

/** Reads the values back, or after a no asks what to change. */
export function askToConfirm(turn: Turn, route: Route, run: RouteRun, step: Step): void {
  const { wording } = turn;
  if (turn.progress.rejected) {
    const closing: Utterance = { kind: "notice", phrase: "whatToChange", text: wording.say("whatToChange") };
    pose(turn, run, { kind: "change", stepId: step.id, fields: [] }, [closing]);
    return;
  }
  const values = Object.entries(valuesToConfirm(route, step, turn.data));
  const lines = values
    .filter(([name]) => route.userFields.includes(name))
    .map(([name, value]) => {
      const { label, schema, sensitive } = turn.definition.fields.get(name);
      const shown = sensitive ? MASK : wording.value(value, schema, turn.timeZone);
      // A value must not be able to pose as another line of the read-back.
      return wording.say("readBackLine", { field: label, value: shown.replace(/\s+/g, " ") });
    });
  const [own] = step.run || step.asks.length > 0 ? [] : tell(turn, step);
  const question = own && (own.kind === "fixed" || !turn.hasModel) ? own.text : wording.say("confirm");
  const text = [...(lines.length > 0 ? [wording.say("readBack"), ...lines] : []), question].join("\n");
  pose(turn, run, { kind: "confirm", stepId: step.id, fields: [] }, [{ kind: "fixed", text }]);
}

export function askToRetry(turn: Turn, run: RouteRun, step: Step): void {
  const phrase = run.visits[step.id]?.attempt || turn.progress.errors.length > 0 ? "tryAgain" : "confirm";
  pose(turn, run, { kind: "retry", stepId: step.id, fields: [] }, [
    { kind: "notice", phrase, text: turn.wording.say(phrase) },
  ]);
}

/** Called once the reply is certain to be delivered: only a question that was seen can be answered. */
export function markAsked(turn: Turn): void {
  const { route } = turn;
  const run = turn.dialogue.active;
  const step = run?.question && route?.getStep(run.question.stepId);
  if (!route || !run || !step) return;
  const wasReadBack = run.question?.kind === "confirm" && !turn.dialogue.offeredRoutes;
  const shown = wasReadBack ? valuesToConfirm(route, step, turn.data) : undefined;
  const visit = run.visits[step.id];
  if (visit) Object.assign(visit, { asked: true, shown });
}
