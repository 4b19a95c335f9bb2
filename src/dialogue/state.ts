import type { Choice, Values } from "../definition/values.js";

/** What a hook worked out from its inputs. */
export interface Derivation {
  inputs: string;
  wrote: string[];
  /** What those fields held before. */
  before?: Values;
}

/** What a side effect is known by if a deploy renames its step. */
export interface EffectMark {
  code: string;
  requires: string;
}

/** What has happened at one step. A loop or a new run of the route starts it afresh. */
export interface Visit {
  skipped?: boolean;
  /** Where the walk went from here. */
  to?: string;
  /** Where it was sent by `onError` or `onMaxAttempts`. */
  exit?: string;
  /** The user has seen its question. */
  asked?: boolean;
  done?: boolean;
  prepared?: Derivation;
  /** Kept only if `finalize` wrote something, and `stale` once that must be worked out again. */
  finalized?: Derivation | "stale";
  /** `pending` while the outcome of its side effect is unknown. */
  attempt?: { key: string; inputs: string; pending: boolean; effect?: EffectMark };
  /** Its `run` was held back, and now needs a yes. */
  held?: boolean;
  /** Its `run` or `task` has succeeded. */
  ran?: boolean;
  /** The values that were read back, and those that got a yes. */
  shown?: Values;
  confirmed?: Values;
  failures?: number;
}

/** What the conversation waits for. */
export interface Question {
  kind: "collect" | "confirm" | "change" | "wait" | "retry";
  stepId: string;
  fields: string[];
  /** What was offered for one of the fields. */
  offer?: { field: string; choices: Choice[] };
}

/** The state before a correction, kept until what was decided on it has been decided again. */
export interface Replay {
  data: Values;
  verdicts: Record<string, boolean>;
  decisions: string[];
}

/** One run of a route, from its start to its end. */
export interface RouteRun {
  routeId: string;
  /** The route's step ids when it was last walked, to notice a deploy. */
  stepIds: string[];
  /** Where the next walk starts. */
  cursor: string;
  question?: Question;
  visits: Record<string, Visit>;
  /** The model's verdicts, by the condition's sentence. */
  verdicts: Record<string, boolean>;
  locked: string[];
  declined: string[];
  /** Fields that code wrote during this run. */
  wrote: string[];
  replays: Replay[];
}

export interface DialogueState {
  /** Replaced on every change, never changed in place. */
  data: Values;
  active?: RouteRun;
  suspended: RouteRun[];
  /** By route id: the fields to clear when that route starts again. */
  finished: Record<string, string[]>;
  /** The routes that the user was asked to choose between. */
  offeredRoutes?: string[];
  handoff?: boolean;
  /** The agent has given the session its `initialData`. */
  opened?: boolean;
}

export function emptyDialogue(): DialogueState {
  return { data: {}, suspended: [], finished: {} };
}

export function openRuns(state: DialogueState): RouteRun[] {
  return state.active ? [...state.suspended, state.active] : state.suspended;
}

export function lockedFields(state: DialogueState): string[] {
  return openRuns(state).flatMap((run) => run.locked);
}

export function visitOf(run: RouteRun, stepId: string): Visit {
  run.visits[stepId] ??= {};
  return run.visits[stepId];
}
