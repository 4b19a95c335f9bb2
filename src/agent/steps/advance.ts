import type { Route } from "../../definition/route.js";
import type { Step } from "../../definition/step.js";
import { batchError } from "../../dialogue/outcome.js";
import { walk } from "../../dialogue/walk.js";
import { throwIfAborted } from "../../errors.js";
import type { Utterance } from "../turn/progress.js";
import type { Turn } from "../turn/turn.js";
import { closeRoute, enterRoute, handOff, isAvailable, returnToSuspended } from "./route-changes.js";
import { StepGuide } from "./step-guide.js";

/** More walks than this from one step means that routes or hooks are sending each other in a circle. */
const MAX_WALKS = 4;

/**
 * Moves the conversation on as far as it goes without the user, across the ends of routes.
 * Without `mayAct` it pauses before the first side effect, and gives false.
 */
export async function advance(turn: Turn, { mayAct } = { mayAct: true }): Promise<boolean> {
  const { dialogue, progress } = turn;
  progress.closing = [];
  if (!dialogue.active || dialogue.handoff) return true;
  turn.emit("batch_start", { routeId: dialogue.active.routeId, stepId: dialogue.active.cursor, batchSize: 0 });
  turn.isWalking = true;
  try {
    const isDone = await turn.stopwatch.time("determinationMs", () => walkRoutes(turn, mayAct));
    throwIfAborted(turn.signal);
    const stepId = dialogue.active?.question?.stepId;
    if (isDone) turn.emit("batch_stop", { stepId, stoppedReason: progress.stop, batchSize: progress.executed.length });
    return isDone;
  } finally {
    turn.isWalking = false;
  }
}

async function walkRoutes(turn: Turn, mayAct: boolean): Promise<boolean> {
  const { dialogue, progress } = turn;
  const walked: Step[] = [];
  const ended: Route[] = [];
  for (let run = dialogue.active; run; run = dialogue.active) {
    const route = turn.definition.route(run.routeId);
    const guide = new StepGuide(turn, route, run, mayAct);
    const from = route.getStep(run.cursor) ?? route.initialStep;
    delete run.question;
    walked.push(from);
    // A route that follows itself must meet the user before it acts again.
    if (ended.includes(route)) progress.holdEffects = true;
    if (walked.filter((step) => step === from).length > MAX_WALKS) {
      const problem = `The routes ${[...new Set(walked.map(({ routeId }) => routeId))].join(", ")} keep circling without waiting for the user.`;
      guide.fault(from, batchError("prepare_hook", new Error(problem), from.id));
      progress.stop = "prepare_error";
      return true;
    }
    const spoken = progress.speech.length;
    const { reason, step, error } = await walk(route, from, guide);
    // A circle that failing runs have led into is their failure.
    if (error) guide.fault(step, progress.errors.at(-1)?.type === "run" ? { ...error, type: "run" } : error);
    if (reason === "paused") return false;
    if (reason === "again") continue;
    progress.stop = reason;
    if (reason === "handoff") handOff(turn);
    if (reason !== "end_route" && reason !== "route_complete") return true;
    const isEarlyExit = reason === "end_route" && (step.following !== undefined || step.when !== undefined);
    if (!guide.gaveUp && (await guide.askLeftovers(step, { required: !isEarlyExit }))) {
      progress.stop = "needs_input";
      return true;
    }
    const saidSomething = progress.speech.slice(spoken).some(({ kind }: Utterance) => kind !== "notice");
    ended.push(route);
    await finishRoute(turn, route, { gaveUp: guide.gaveUp, saidSomething });
  }
  return true;
}

async function finishRoute(turn: Turn, route: Route, end: { gaveUp: boolean; saidSomething: boolean }): Promise<void> {
  const next = end.gaveUp ? undefined : await followingRoute(turn, route);
  closeRoute(turn, end.gaveUp ? "failed" : "completed");
  turn.progress.completed ||= !end.gaveUp;
  // A refusal belongs to the run that has ended.
  Object.assign(turn.progress, { blocked: [], held: [], answering: undefined, rejected: false });
  if (next) return enterRoute(turn, next);
  if (!end.gaveUp && !end.saidSomething) {
    const text = turn.wording.say("done");
    const step = { id: route.getAllSteps().at(-1)?.id ?? "", routeId: route.id };
    turn.progress.speech.push({ kind: "prompt", text, step });
  }
  returnToSuspended(turn);
}

async function followingRoute(turn: Turn, route: Route): Promise<Route | undefined> {
  const { onComplete } = route.options;
  try {
    const id = typeof onComplete === "function" ? await onComplete(turn.scope()) : onComplete;
    const next = id ? turn.definition.route(id) : undefined;
    return next && (await isAvailable(turn, next)) ? next : undefined;
  } catch (cause) {
    turn.fail(batchError("finalize_hook", cause));
    return undefined;
  }
}
