import type { Route } from "../definition/route.js";
import type { Values } from "../definition/values.js";
import type { Replay, RouteRun } from "./state.js";

/** Whether a step is entered, and where it leads. */
export type Decision = "entry" | "exit";

const keyOf = (decision: Decision, stepId: string) => `${decision} ${stepId}`;

/** Has the next walk start from the route's first step, and decide again what it had decided on `before`. */
export function rewind(run: RouteRun, route: Route, before: Values): void {
  const pending = run.replays.flatMap((replay) => replay.decisions);
  const decisions = Object.entries(run.visits)
    .flatMap(([id, visit]) => [keyOf("entry", id), ...(visit.to === undefined ? [] : [keyOf("exit", id)])])
    .filter((key) => !pending.includes(key));
  if (decisions.length > 0) run.replays.push({ data: before, verdicts: { ...run.verdicts }, decisions });
  run.cursor = route.initialStep.id;
}

/** The state that a decision was last right for, if it is still to be made again. */
export function replayOf(run: RouteRun, decision: Decision, stepId: string): Replay | undefined {
  return run.replays.find((replay) => replay.decisions.includes(keyOf(decision, stepId)));
}

/** Notes that a step's decisions have been made again, or no longer matter. */
export function settle(run: RouteRun, stepId: string, decisions: readonly Decision[] = ["entry", "exit"]): void {
  if (run.replays.length === 0) return;
  const keys = decisions.map((decision) => keyOf(decision, stepId));
  for (const replay of run.replays) replay.decisions = replay.decisions.filter((key) => !keys.includes(key));
  run.replays = run.replays.filter((replay) => replay.decisions.length > 0);
}
