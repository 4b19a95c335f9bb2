import type { Definition } from "../definition/definition.js";
import type { Route } from "../definition/route.js";
import type { Step } from "../definition/step.js";
import { fingerprint, omit, pick, sameValue, union, type Values } from "../definition/values.js";
import { rewind, settle } from "./replay.js";
import { dropFields } from "./route-runs.js";
import { type Derivation, type DialogueState, lockedFields, openRuns, type RouteRun } from "./state.js";

type Hook = "prepare" | "finalize";

export function inputsOf(step: Step, hook: Hook, data: Values): string {
  return fingerprint(pick(data, hook === "prepare" ? step.requires : [...step.requires, ...step.collect]));
}

export function derivation(step: Step, hook: Hook, wrote: string[], before: Values, after: Values): Derivation {
  return { inputs: inputsOf(step, hook, after), wrote, before: pick(before, wrote) };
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
    const kept = union(lockedFields(state), changed, route.userFields);
    // Undoing one step can make the next one stale in turn.
    for (const step of route.getAllSteps()) undoIfStale(state, run, step, before, kept);
  }
}

/** Takes back what a step's hooks or task worked out from values that have changed, so that they run again. */
function undoIfStale(state: DialogueState, run: RouteRun, step: Step, before: Values, kept: readonly string[]): void {
  const visit = run.visits[step.id];
  if (!visit || visit.skipped) return;
  const undo = ({ wrote, before: former = {} }: Omit<Derivation, "inputs">) => {
    const fields = wrote.filter((field) => !kept.includes(field));
    state.data = { ...omit(state.data, fields), ...pick(former, fields) };
  };
  const { prepared, finalized } = visit;
  if (typeof finalized === "object" && finalized.inputs !== inputsOf(step, "finalize", state.data)) {
    undo(finalized);
    visit.finalized = "stale";
  }
  if (prepared && prepared.inputs !== inputsOf(step, "prepare", state.data)) {
    undo(prepared);
    delete visit.prepared;
  }
  // A task changes nothing outside, so it may be done again, unless a side effect has used its result.
  const isChanged = (field: string) => !step.collect.includes(field) && !sameValue(before[field], state.data[field]);
  const inputsChanged = step.task && Object.keys(before).some((field) => isChanged(field) && step.reads(field));
  if (inputsChanged && !step.collect.some((field) => run.locked.includes(field))) {
    undo({ wrote: [...step.collect] });
    delete run.visits[step.id];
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
  const theirs = gone.flatMap((step) => {
    const { prepared, finalized } = run.visits[step.id] ?? {};
    return [...step.collect, ...(prepared?.wrote ?? []), ...(typeof finalized === "object" ? finalized.wrote : [])];
  });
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
