import { runHookPhase } from "../../batch/hook-phases.js";
import type { Step } from "../../definition/step.js";
import type { Tool } from "../../definition/tool.js";
import type { Values } from "../../definition/values.js";
import { applyCorrections, derivation, inputsOf } from "../../dialogue/correction.js";
import type { BatchError } from "../../dialogue/outcome.js";
import type { Visit } from "../../dialogue/state.js";
import type { Turn } from "../turn/turn.js";
import { callTool, watchChanges } from "./step-effects.js";
import { withToolContext } from "./tool-context.js";

export interface HookOutcome {
  error?: BatchError;
  /** The hook changed something that the walk had already decided on. */
  mustWalkAgain?: boolean;
}

/** Runs `prepare`, unless it has run for these values of `requires`. */
export async function prepareStep(turn: Turn, step: Step, visit: Visit): Promise<HookOutcome> {
  if (visit.ran || visit.prepared?.inputs === inputsOf(step, "prepare", turn.data)) return {};
  const { data: before, context } = turn;
  const { error, wrote } = await runHook(turn, "prepare", step);
  if (error || turn.progress.halted) return { error };
  visit.prepared = derivation(step, "prepare", wrote, before, turn.data);
  correctBy(turn, wrote, before);
  // The step's own conditions and requirements were decided before the hook.
  return { mustWalkAgain: wrote.length > 0 || context !== turn.context };
}

export async function finalizeStep(turn: Turn, step: Step, visit: Visit): Promise<HookOutcome> {
  const before = turn.data;
  turn.effects++;
  const { error, wrote } = await runHook(turn, "finalize", step);
  visit.finalized = wrote.length > 0 ? derivation(step, "finalize", wrote, before, turn.data) : undefined;
  return { error, mustWalkAgain: correctBy(turn, wrote, before) };
}

/** A hook that changes one of the user's values corrects it, just as the user would. Gives whether it did. */
function correctBy(turn: Turn, wrote: readonly string[], before: Values): boolean {
  const corrected = wrote.filter((field) => before[field] !== undefined && turn.route?.userFields.includes(field));
  if (corrected.length > 0) applyCorrections(turn.dialogue, corrected, before, turn.definition);
  return corrected.length > 0;
}

async function runHook(
  turn: Turn,
  phase: "prepare" | "finalize",
  step: Step,
): Promise<{ error?: BatchError; wrote: string[] }> {
  let error: BatchError | undefined;
  const wrote = await watchChanges(turn, `${phase} of "${step.id}"`, async () => {
    const result = await turn.stopwatch.time(`${phase}HooksMs`, () =>
      runHookPhase(phase, {
        steps: [step],
        context: turn.context,
        executeHook: (hook) =>
          withToolContext(turn, crypto.randomUUID(), async (toolContext) => {
            if (typeof hook === "function") await hook(toolContext.context, toolContext.data, toolContext);
            else await toolContext.updateData(await callTool(turn, hook as string | Tool, toolContext));
          }),
      }),
    );
    error = result.error ?? result.errors?.[0];
  });
  return { error, wrote };
}
