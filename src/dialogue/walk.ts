import { END_ROUTE } from "../definition/options.js";
import type { Route } from "../definition/route.js";
import type { Step } from "../definition/step.js";
import type { Awaitable } from "../definition/values.js";
import { type BatchError, batchError } from "./outcome.js";

/** What entering a step led to. Nothing means that it was passed. */
export type Entered<Stop> = { stop: Stop } | { goTo: string } | undefined;

/** The decisions and effects of a walk. The walker itself only knows the order. */
export interface Guide<Stop> {
  skip(step: Step): Promise<boolean>;
  enter(step: Step): Awaitable<Entered<Stop>>;
  next(step: Step, skipped: boolean): Promise<string | undefined>;
  /** A loop is about to visit these steps afresh. */
  loop(body: readonly Step[]): Awaitable<void>;
}

export type WalkEnd<Stop> =
  | { reason: Stop | "end_route" | "route_complete"; step: Step; error?: undefined }
  | { reason: "prepare_error"; step: Step; error: BatchError };

/** A loop that comes round this often in one walk has not met the user, and never will. */
const MAX_LAPS = 2;

/** Follows a route from one step until the guide stops it or the route ends. */
export async function walk<Stop>(route: Route, from: Step, guide: Guide<Stop>): Promise<WalkEnd<Stop>> {
  let laps = 0;
  for (let step = from; ; ) {
    const here = step;
    const fault = (cause: unknown): WalkEnd<Stop> => ({
      reason: "prepare_error",
      step: here,
      error: batchError("prepare_hook", cause, here.id),
    });
    // A `when` that throws must neither skip a step nor enter it.
    const skip = await settle(guide.skip(step));
    if ("cause" in skip) return fault(skip.cause);
    const entered = skip.value ? undefined : await guide.enter(step);
    if (entered && "stop" in entered) return { reason: entered.stop, step };
    const target = entered ? { value: entered.goTo } : await settle(guide.next(step, skip.value));
    if ("cause" in target) return fault(target.cause);
    if (target.value === END_ROUTE) return { reason: "end_route", step };
    const next = target.value === undefined ? undefined : route.getStep(target.value);
    if (!next) return { reason: "route_complete", step };
    const body = route.graph.loopBody(step, next.id);
    if (body && ++laps > MAX_LAPS) {
      const names = body.map(({ id }) => `"${id}"`).join(", ");
      return fault(new Error(`Route "${route.id}" keeps circling through ${names} without waiting for the user.`));
    }
    if (body) await guide.loop(body);
    step = next;
  }
}

function settle<T>(decision: Promise<T>): Promise<{ value: T } | { cause: unknown }> {
  return decision.then(
    (value) => ({ value }),
    (cause) => ({ cause }),
  );
}
