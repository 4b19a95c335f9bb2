import type { Definition } from "../definition/definition.js";
import type { Route } from "../definition/route.js";
import { omit, sameValue, union, type Values } from "../definition/values.js";
import { type DialogueState, openRuns, type RouteRun } from "./state.js";

function fieldsUsedBy(run: RouteRun, definition: Definition): string[] {
  const route = definition.routes.get(run.routeId);
  const steps = route?.getAllSteps() ?? [];
  return union(route?.userFields ?? [], run.wrote, ...steps.map((step) => step.requires));
}

/** Clears fields, except those that the agent remembers or a suspended route uses. */
export function dropFields(state: DialogueState, fields: readonly string[], definition: Definition): void {
  const kept = union(definition.options.remember ?? [], ...state.suspended.map((run) => fieldsUsedBy(run, definition)));
  const dropped = fields.filter((field) => state.data[field] !== undefined && !kept.includes(field));
  if (dropped.length > 0) state.data = omit(state.data, dropped);
}

/** A yes must answer a read-back that was just given, so whatever comes between them calls for a new one. */
export function forgetReadBack(state: DialogueState): void {
  for (const visit of Object.values(state.active?.visits ?? {})) delete visit.shown;
}

/** Puts the active route aside, to be resumed when the one that follows is over. */
export function suspendRoute(state: DialogueState): void {
  if (!state.active) return;
  forgetReadBack(state);
  state.suspended.push(state.active);
  delete state.active;
}

/** Makes a suspended route the active one: the named route, or else the latest. */
export function resumeRoute(state: DialogueState, routeId?: string): RouteRun | undefined {
  const run = state.suspended.findLast((suspended) => suspended.routeId === (routeId ?? suspended.routeId));
  if (!run) return undefined;
  state.suspended = state.suspended.filter((suspended) => suspended !== run);
  state.active = run;
  return run;
}

/** Starts a new run, clearing what the last one left. Gives the initial values that are now missing. */
export function startRoute(state: DialogueState, route: Route, definition: Definition): Values {
  const leftovers = state.finished[route.id] ?? [];
  dropFields(state, leftovers, definition);
  state.active = {
    routeId: route.id,
    stepIds: route.getAllSteps().map((step) => step.id),
    cursor: route.initialStep.id,
    visits: {},
    verdicts: {},
    locked: [],
    declined: [],
    wrote: [],
    replays: [],
  };
  const agentDefaults = Object.entries(definition.options.initialData ?? {}).filter(([name]) =>
    leftovers.includes(name),
  );
  const initial = { ...Object.fromEntries(agentDefaults), ...route.options.initialData };
  const isAgentDefault = (name: string) => sameValue(state.data[name], definition.options.initialData?.[name]);
  return omit(
    initial,
    Object.keys(state.data).filter((name) => !isAgentDefault(name)),
  );
}

/** Ends the active route. Its data stays readable until it starts again. */
export function endRoute(state: DialogueState, definition: Definition): void {
  const run = state.active;
  if (!run) return;
  state.finished[run.routeId] = union(definition.routes.get(run.routeId)?.userFields ?? [], run.wrote);
  delete state.active;
}

/** A value given since a route ended is no longer that route's to clear. */
export function noteWritten(state: DialogueState, fields: readonly string[]): void {
  for (const [routeId, leftovers] of Object.entries(state.finished)) {
    state.finished[routeId] = leftovers.filter((field) => !fields.includes(field));
  }
  for (const run of openRuns(state)) run.declined = run.declined.filter((field) => !fields.includes(field));
}
