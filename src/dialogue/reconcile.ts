import type { Definition } from "../definition/definition.js";
import type { Route } from "../definition/route.js";
import { omit, sameValue } from "../definition/values.js";
import { rewind, settle } from "./replay.js";
import { type DialogueState, openRuns, type RouteRun } from "./state.js";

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

/** A side effect whose step is gone is taken to be the new step that has one, so that a rename repeats nothing. */
function carryVisits(run: RouteRun, route: Route): void {
  const heirs = route.getAllSteps().filter((step) => step.run && !run.stepIds.includes(step.id));
  for (const [id, visit] of Object.entries(run.visits)) {
    if (visit.exit && !route.getStep(visit.exit)) delete visit.exit;
    if (route.getStep(id)) continue;
    const heir = visit.attempt && heirs.shift();
    if (heir) run.visits[heir.id] = { ...visit, to: undefined };
    delete run.visits[id];
    settle(run, id);
  }
}
