import { createHash } from "node:crypto";
import type { Definition } from "../definition/definition.js";
import type { Route } from "../definition/route.js";
import type { Step } from "../definition/step.js";
import { omit, sameValue } from "../definition/values.js";
import { rewind, settle } from "./replay.js";
import { type DialogueState, type EffectMark, openRuns, type RouteRun } from "./state.js";

/** Fits a stored session to today's definitions, which a deploy may have changed. Gives the fields it dropped. */
export function reconcile(state: DialogueState, definition: Definition): string[] {
  const before = state.data;
  const refused = Object.keys(before).filter((field) => definition.fields.errorIn(field, before[field]));
  if (refused.length > 0) state.data = omit(before, refused);

  const exists = (run: RouteRun) => definition.routes.has(run.routeId);
  state.suspended = state.suspended.filter(exists);
  if (state.active && !exists(state.active)) state.active = state.suspended.pop();

  for (const run of openRuns(state)) {
    const route = definition.route(run.routeId);
    const stepIds = route.getAllSteps().map((step) => step.id);
    const reshaped = !sameValue(stepIds, run.stepIds);
    if (reshaped) carryVisits(run, route);
    if (!reshaped && refused.length === 0) continue;
    run.stepIds = stepIds;
    run.locked = run.locked.filter((field) => !refused.includes(field));
    if (run.question && !stepIds.includes(run.question.stepId)) delete run.question;
    rewind(run, route, before);
  }
  return refused;
}

export function markOf({ run, requires }: Step): EffectMark {
  const code = createHash("sha256").update(typeof run === "object" ? run.id : String(run));
  return { code: code.digest("base64").slice(0, 12), requires: requires.toSorted().join() };
}

/** Hands a side effect whose step is gone to the new step that is the same one, so that a rename repeats nothing. */
function carryVisits(run: RouteRun, route: Route): void {
  const added = route.getAllSteps().filter((step) => !run.stepIds.includes(step.id));
  const gone = Object.entries(run.visits).filter(([id]) => !route.getStep(id));
  // Behind a confirmation that the user has never seen, a side effect is a new one.
  const unseen = gone.some(([, visit]) => visit.confirmed) ? [] : added.filter((step) => step.confirm);
  const heirs = added.filter((step) => step.run && !unseen.some(({ id }) => route.graph.ahead(id).includes(step)));
  for (const [id, visit] of gone) {
    const mark = visit.attempt?.effect;
    const free = mark ? heirs.filter((heir) => !run.visits[heir.id]) : [];
    const sameCode = free.filter((heir) => markOf(heir).code === mark?.code);
    const likely = sameCode.length > 0 ? sameCode : free;
    const sameInputs = likely.filter((heir) => markOf(heir).requires === mark?.requires);
    // Where several fit, leaving one out is less harm than doing one twice.
    for (const heir of sameInputs.length > 0 ? sameInputs : sameCode) run.visits[heir.id] = { ...visit, to: undefined };
    delete run.visits[id];
    settle(run, id);
  }
  for (const visit of Object.values(run.visits)) if (visit.exit && !route.getStep(visit.exit)) delete visit.exit;
}
