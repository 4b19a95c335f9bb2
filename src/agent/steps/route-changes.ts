import type { Route } from "../../definition/route.js";
import { allHold, anyHolds, functionsOf } from "../../dialogue/conditions.js";
import { endRoute, forgetReadBack, resumeRoute, startRoute, suspendRoute } from "../../dialogue/route-runs.js";
import type { AgentEventMap } from "../events.js";
import { storeFromCode } from "../message/store-values.js";
import type { Turn } from "../turn/turn.js";

/** Whether the route's own conditions let it start. The model's choice stands for the sentences of `when`. */
export async function isAvailable(turn: Turn, route: Route, verdicts?: Record<string, boolean>): Promise<boolean> {
  const judge = turn.judge(verdicts);
  try {
    return !(await anyHolds(route.options.skipIf, judge)) && (await allHold(functionsOf(route.options.when), judge));
  } catch (cause) {
    turn.log("error", `The \`when\` of route "${route.id}" threw`, cause);
    return false;
  }
}

/** Makes the route the active one: resumed if it was suspended, else started anew. */
export async function enterRoute(turn: Turn, route: Route): Promise<void> {
  const { dialogue, definition } = turn;
  suspendRoute(dialogue);
  if (resumeRoute(dialogue, route.id)) return;
  const initial = startRoute(dialogue, route, definition);
  turn.emit("route_start", { routeId: route.id });
  await storeFromCode(turn, initial);
}

export function closeRoute(turn: Turn, reason: AgentEventMap["route_end"]["reason"]): void {
  const routeId = turn.dialogue.active?.routeId;
  endRoute(turn.dialogue, turn.definition);
  if (routeId) turn.emit("route_end", { routeId, reason });
}

/** Goes back to the route that was put aside last, if there is one. */
export function returnToSuspended(turn: Turn): void {
  const run = resumeRoute(turn.dialogue);
  if (run) turn.notify("resume", { route: turn.definition.route(run.routeId).title });
}

/** Drops the active route. Unless the user goes on to another, nothing more runs in this turn. */
export function cancelRoute(turn: Turn, { goingOn }: { goingOn: boolean }): void {
  const hasActed = turn.route?.getAllSteps().some((step) => step.run && turn.dialogue.active?.visits[step.id]?.ran);
  if (hasActed) turn.distrust("a cancel does not undo the side effect that has run");
  turn.notify(hasActed ? "stopped" : "cancelled");
  closeRoute(turn, "cancelled");
  if (goingOn) return;
  Object.assign(turn.progress, { verdict: "cancelled", holdEffects: true });
  returnToSuspended(turn);
}

/** Enters a route that needs no asking for: an agent's only one, or one whose `when` is all code and holds. */
export async function enterUnasked(turn: Turn): Promise<void> {
  const { dialogue, definition } = turn;
  if (dialogue.active) return;
  for (const route of definition.routes.values()) {
    const { when } = route.options;
    const isCodeDecided = when !== undefined && [when].flat().every((condition) => typeof condition === "function");
    const isDue = (definition.routes.size === 1 || isCodeDecided) && dialogue.finished[route.id] === undefined;
    if (isDue && (await isAvailable(turn, route))) return enterRoute(turn, route);
  }
}

export function handOff(turn: Turn): void {
  const run = turn.dialogue.active;
  turn.dialogue.handoff = true;
  turn.emit("handoff", { routeId: run?.routeId, stepId: run?.question?.stepId ?? run?.cursor });
  forgetReadBack(turn.dialogue);
  turn.notify("handoff");
  turn.progress.verdict = "handoff";
}
