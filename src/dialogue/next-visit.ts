import type { Route } from "../definition/route.js";
import type { Step } from "../definition/step.js";
import type { Values } from "../definition/values.js";
import { isSkipped, type Judge, nextTarget } from "./conditions.js";
import { needsInput } from "./needs-input.js";
import { walk } from "./walk.js";

/**
 * The fields that a loop is about to clear, if answering `from` with this data leads straight round one.
 * A new value for such a field ("yes, and eggs") is meant for the next visit, and is no correction.
 */
export async function fieldsOfNextVisit(route: Route, from: Step, data: Values, judge: Judge): Promise<string[]> {
  let fields: string[] | undefined;
  await walk<"halt">(route, from, {
    skip: async (step) => !fields && step !== from && isSkipped(step, judge),
    enter: (step) => {
      const waits = needsInput({ collect: step.asks }, data) || step.confirm || (step.pauses && step !== from);
      return fields || waits || step.run || step.task ? { stop: "halt" } : undefined;
    },
    next: (step, skipped) => nextTarget(route, step, skipped, judge),
    loop: (body) => {
      fields = body.flatMap((step) => step.asks);
    },
  });
  return fields ?? [];
}
