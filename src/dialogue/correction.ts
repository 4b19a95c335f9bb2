import type { Definition } from "../definition/definition.js";
import type { Route } from "../definition/route.js";
import type { Step } from "../definition/step.js";
import { fingerprint, omit, pick, sameValue, union, type Values } from "../definition/values.js";
import { rewind, settle } from "./replay.js";
import { dropFields } from "./route-runs.js";
import { type DialogueState, lockedFields, openRuns, type RouteRun } from "./state.js";

export function inputsOf(step: Step, data: Values): string {
  return fingerprint(pick(data, step.requires));
}

/** Whether a change reaches back behind the cursor, as opposed to answering what is open or ahead. */
function isCorrection(run: RouteRun, route: Route, changed: readonly string[], before: Values): boolean {
  const ahead = route.graph.ahead(run.cursor);
  return changed.some((field) => before[field] !== undefined || !ahead.some((step) => step.asks.includes(field)));
}

/** After data changed from outside a walk: rewinds the routes it reaches and drops what was derived from it. */
export function applyCorrections(
  state: DialogueState,
  changed: readonly string[],
  before: Values,
  definition: Definition,
): void {
  for (const run of openRuns(state)) {
    const route = definition.route(run.routeId);
    if (!isCorrection(run, route, changed, before)) continue;
    rewind(run, route, before);
    for (const step of route.getAllSteps()) {
      const visit = run.visits[step.id];
      if (!visit || visit.skipped) continue;
      // A task changes nothing outside, so it may be done again, unless a side effect has used its result.
      const inputsChanged = step.requires.some((field) => !sameValue(before[field], state.data[field]));
      const redoTask = step.task && inputsChanged && !step.collect.some((field) => run.locked.includes(field));
      const isStale = visit.prepared && visit.prepared.inputs !== inputsOf(step, state.data);
      const derived = [...(isStale ? (visit.prepared?.wrote ?? []) : []), ...(redoTask ? step.collect : [])];
      const kept = union(lockedFields(state), changed, route.userFields);
      state.data = omit(
        state.data,
        derived.filter((field) => !kept.includes(field)),
      );
      if (isStale) delete visit.prepared;
      if (redoTask) delete run.visits[step.id];
    }
  }
}

/** Forgets steps that a correction has taken off the path, and the values that only they wanted. */
export function abandon(
  state: DialogueState,
  route: Route,
  steps: readonly Step[],
  before: Values,
  definition: Definition,
): void {
  const run = state.active;
  if (!run) return;
  const gone = steps.filter((step) => !run.visits[step.id]?.ran);
  const staying = route
    .getAllSteps()
    .filter((step) => !gone.includes(step) && !run.visits[step.id]?.skipped)
    .filter((step) => run.visits[step.id] || route.graph.ahead(run.cursor).includes(step));
  const kept = union(run.locked, ...staying.map((step) => step.collect));
  const justGiven = (field: string) => !sameValue(before[field], state.data[field]);
  const theirs = gone.flatMap((step) => [...step.collect, ...(run.visits[step.id]?.prepared?.wrote ?? [])]);
  dropFields(
    state,
    theirs.filter((field) => !kept.includes(field) && !justGiven(field)),
    definition,
  );
  for (const step of gone) {
    delete run.visits[step.id];
    settle(run, step.id);
  }
}
