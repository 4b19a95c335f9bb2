import type { Route } from "../../definition/route.js";
import type { Step } from "../../definition/step.js";
import type { Tool, ToolContext } from "../../definition/tool.js";
import { fingerprint, isRecord, pick, sameValue, union, type Values } from "../../definition/values.js";
import { fieldsLockedBy } from "../../dialogue/confirmation.js";
import { type BatchError, batchError } from "../../dialogue/outcome.js";
import { markOf } from "../../dialogue/reconcile.js";
import { type RouteRun, visitOf } from "../../dialogue/state.js";
import { throwIfAborted } from "../../errors.js";
import { reportsFailure, resultText } from "../../tools/result-text.js";
import { ToolExecutionError } from "../../tools/tool-errors.js";
import { storeFromCode } from "../message/store-values.js";
import type { Turn } from "../turn/turn.js";
import { runnerOf, withToolContext } from "./tool-context.js";

/** A tool used as a hook takes its arguments from the data, and gives back whichever fields its result names. */
export async function callTool(turn: Turn, reference: string | Tool, toolContext: ToolContext): Promise<Values> {
  const { tools } = turn.runtime;
  const { tool, spec } = tools.resolve("Step", reference);
  const args = pick(toolContext.data, Object.keys(spec.parameters.properties ?? {}));
  const result = await tools.execute(tool, args, toolContext);
  if (reportsFailure(result)) throw new ToolExecutionError(tool.id, `failed: ${resultText(result)}`);
  const isField = (name: string) => turn.definition.fields.has(name);
  return isRecord(result) ? pick(result, Object.keys(result).filter(isField)) : {};
}

/** Gives the fields that the work changed. Any change is one that the model did not see. */
export async function watchChanges(turn: Turn, what: string, work: () => Promise<void>): Promise<string[]> {
  const { data, context } = turn;
  await work();
  const changed = union(Object.keys(data), Object.keys(turn.data)).filter(
    (name) => !sameValue(data[name], turn.data[name]),
  );
  if (changed.length > 0 || context !== turn.context) turn.distrust(`${what} changed what the model saw`);
  return changed;
}

/** The values that make this side effect the same one. Answers to later questions are no part of it. */
export function effectInputs(route: Route, step: Step, data: Values): string {
  const later = route.graph.ahead(step.id).flatMap((other) => (other === step ? [] : other.asks));
  const own = route.userFields.filter((field) => !later.includes(field));
  return fingerprint(pick(data, union(own, step.requires)));
}

/** Carries out a step's `run`: the intent is saved before it and the result after. Gives what failed, if it did. */
export async function runEffect(turn: Turn, route: Route, run: RouteRun, step: Step): Promise<BatchError | undefined> {
  throwIfAborted(turn.signal);
  const visit = visitOf(run, step.id);
  const inputs = effectInputs(route, step, turn.data);
  const isRetry = visit.attempt && (visit.attempt.pending || visit.attempt.inputs === inputs);
  const attempt = {
    key: (isRetry && visit.attempt?.key) || crypto.randomUUID(),
    inputs,
    pending: true,
    effect: markOf(step),
  };
  visit.attempt = attempt;
  await turn.checkpoint();
  const about = { routeId: route.id, stepId: step.id, idempotencyKey: attempt.key };
  turn.emit("run_start", about);
  runnerOf(turn).forgetReads();
  let error: BatchError | undefined;
  await watchChanges(turn, `run of "${step.id}"`, async () => {
    let result: unknown;
    try {
      const effect = step.run;
      ({ value: result } = await withToolContext(turn, attempt.key, async (toolContext) =>
        typeof effect === "function" ? effect(toolContext) : callTool(turn, effect as string | Tool, toolContext),
      ));
    } catch (cause) {
      error = batchError("run", cause, step.id);
      return;
    }
    visit.ran = true;
    if (isRecord(result))
      await storeFromCode(turn, Object.fromEntries(Object.entries(result).filter(([, value]) => value !== undefined)));
    run.locked = union(run.locked, fieldsLockedBy(route, step, run));
  });
  attempt.pending = false;
  if (error) return error;
  await turn.checkpoint();
  turn.emit("run_success", about);
  return undefined;
}
