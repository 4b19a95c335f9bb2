import type { Condition, Scope, SingleCondition } from "../definition/options.js";
import type { Route } from "../definition/route.js";
import type { Step } from "../definition/step.js";
import { toList } from "../definition/values.js";

/** What conditions are decided against. */
export interface Judge {
  scope(): Scope;
  /** Verdicts on sentences. One that is missing is false. */
  verdicts: Readonly<Record<string, boolean>>;
  onSkipIfError?(error: unknown, stepId?: string): void;
}

async function holds(condition: SingleCondition, judge: Judge): Promise<boolean> {
  return typeof condition === "string" ? judge.verdicts[condition] === true : Boolean(await condition(judge.scope()));
}

export async function allHold(when: Condition | undefined, judge: Judge): Promise<boolean> {
  for (const condition of toList(when)) if (!(await holds(condition, judge))) return false;
  return true;
}

/** For `skipIf`, where a function that throws counts as false. */
export async function anyHolds(skipIf: Condition | undefined, judge: Judge, stepId?: string): Promise<boolean> {
  for (const condition of toList(skipIf)) {
    try {
      if (await holds(condition, judge)) return true;
    } catch (error) {
      judge.onSkipIfError?.(error, stepId);
    }
  }
  return false;
}

export async function isSkipped(step: Step, judge: Judge): Promise<boolean> {
  return (await anyHolds(step.skipIf, judge, step.id)) || !(await allHold(step.when, judge));
}

/** The id to go to after the step, `END_ROUTE`, or nothing when no step is left. */
export async function nextTarget(
  route: Route,
  step: Step,
  skipped: boolean,
  judge: Judge,
): Promise<string | undefined> {
  const bypass = skipped && route.graph.bypass(step);
  if (bypass) return bypass;
  for (const branch of step.branches) if (await allHold(branch.when, judge)) return branch.to;
  return step.following;
}

export function sentencesOf(...conditions: (Condition | undefined)[]): string[] {
  const sentences: string[] = [];
  for (const condition of conditions) {
    for (const single of toList(condition)) if (typeof single === "string") sentences.push(single);
  }
  return sentences;
}

export function functionsOf(condition: Condition | undefined): SingleCondition[] {
  return toList(condition).filter((single) => typeof single === "function");
}

/** The sentences that decide whether the step is entered. */
export function entrySentences(step: Step): string[] {
  return sentencesOf(step.when, step.skipIf);
}

/** The sentences that decide where the step leads. */
export function branchSentences(step: Step): string[] {
  return sentencesOf(...step.branches.map((branch) => branch.when));
}
