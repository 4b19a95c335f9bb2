import type { AgentEvent, SessionState } from "../index.js";
import { isStopping } from "./trace.js";

export interface RouteMarks {
  steps: Record<string, "done" | "skipped" | "open" | "failed">;
  ended?: "completed" | "cancelled" | "failed";
}

/** By route id. */
export type StepMarks = Record<string, RouteMarks>;

/** A session knows only its open route, so how the others went is carried on from turn to turn by their events. */
export function markSteps(
  session: SessionState,
  before: StepMarks = {},
  events: readonly AgentEvent[] = [],
): StepMarks {
  const marks = structuredClone(before);
  const failed: string[] = [];
  let routeId = session.currentRoute?.id;
  const route = (id = routeId ?? "") => {
    routeId = id;
    marks[id] ??= { steps: {} };
    return marks[id];
  };
  for (const { steps } of Object.values(marks)) {
    for (const [id, mark] of Object.entries(steps)) if (mark === "open") delete steps[id];
  }
  for (const { type, details } of events) {
    if (type === "route_start") marks[details.routeId] = { steps: {} };
    if (type === "route_end") route(details.routeId).ended = details.reason;
    if (type === "run_start" || type === "task_start") route(details.routeId);
    if (type === "step_included") route(details.routeId).steps[details.stepId ?? ""] = "done";
    if (type === "step_skipped") route(details.routeId).steps[details.stepId ?? ""] = "skipped";
    if (type === "step_error" && details.error.stepId && isStopping(details.error)) {
      route().steps[details.error.stepId] = "failed";
      failed.push(details.error.stepId);
    }
  }
  if (session.currentRoute) {
    const { passedSteps = [], skippedSteps = [], currentStep } = session;
    const steps: RouteMarks["steps"] = {};
    const known = route(session.currentRoute.id).steps;
    for (const id of passedSteps) steps[id] = known[id] === "failed" ? "failed" : "done";
    for (const id of skippedSteps) steps[id] = "skipped";
    if (currentStep) steps[currentStep.id] = "open";
    for (const id of failed) if (known[id] === "failed") steps[id] = "failed";
    if (session.status === "handoff") steps.handoff = "open";
    marks[session.currentRoute.id] = { steps };
  }
  return marks;
}
