import type { StepHook, StepOptions } from "../definition/options.js";
import type { Values } from "../definition/values.js";
import { type BatchError, batchError } from "../dialogue/outcome.js";

/** A step of a batch: a `Step`, or plain options. */
export type BatchStep<Context = Values, Data = Values> = Omit<StepOptions<Context, Data>, "next"> & {
  routeId?: string;
};

/** Carries out one hook, whether it is a function, a tool or a tool's id. */
export type ExecuteHook<Context = Values, Data = Values> = (
  hook: StepHook<Context, Data>,
  context: Context,
  data: Partial<Data> | undefined,
  step: BatchStep<Context, Data>,
) => unknown;

export interface HookPhaseParams<Context = Values, Data = Values> {
  steps: readonly BatchStep<Context, Data>[];
  context: Context;
  data?: Partial<Data>;
  executeHook: ExecuteHook<Context, Data>;
}

export interface HookPhaseResult {
  success: boolean;
  /** The ids of the steps whose hook ran to its end. */
  executedSteps: string[];
  /** What stopped the prepare phase. */
  error?: BatchError;
  /** What failed in the finalize phase. */
  errors?: BatchError[];
}

export function idOf(step: { id?: string }, index: number): string {
  return step.id ?? `step_${index + 1}`;
}

/** Runs one kind of hook over the steps in order. A failed prepare stops the phase; a failed finalize does not. */
export async function runHookPhase<Context, Data>(
  phase: "prepare" | "finalize",
  { steps, context, data, executeHook }: HookPhaseParams<Context, Data>,
): Promise<HookPhaseResult> {
  const executedSteps: string[] = [];
  const errors: BatchError[] = [];
  for (const [index, step] of steps.entries()) {
    const hook = step[phase];
    if (!hook) continue;
    try {
      await executeHook(hook, context, data, step);
      executedSteps.push(idOf(step, index));
    } catch (cause) {
      const error = batchError(`${phase}_hook`, cause, idOf(step, index));
      if (phase === "prepare") return { success: false, executedSteps, error };
      errors.push(error);
    }
  }
  return { success: true, executedSteps, ...(errors.length > 0 && { errors }) };
}
