import type { Route } from "../definition/route.js";
import type { Step } from "../definition/step.js";
import type { Finding } from "./finding.js";
import { reachable, routeEdges } from "./route-edges.js";

/** Finds the steps that no path leads to, and the loops that no path leaves. */
export function checkPaths(route: Route): Finding[] {
  const steps = route.getAllSteps();
  const edges = routeEdges(route);
  const ids = reachable([route.initialStep.id], edges);
  const reached = steps.filter(({ id }) => ids.has(id));
  const findings = steps
    .filter((step) => !ids.has(step.id) && !isSentBackTo(step, reached))
    .map(
      (step): Finding => ({
        severity: "error",
        rule: "unreachable-step",
        routeId: route.id,
        stepId: step.id,
        message: `${step.where}: no path leads to it. Point a \`next\` at it, or remove it.`,
      }),
    );

  const ends = edges.map(({ to }) => to).filter((to) => !route.getStep(to));
  const canEnd = reachable(
    ends,
    edges.map(({ from, to }) => ({ from: to, to: from })),
  );
  const circles = ({ id }: Step) => edges.some(({ from, to }) => from === id && reachable([to], edges).has(id));
  const trapped = reached.filter((step) => !canEnd.has(step.id) && circles(step));
  if (trapped[0]) {
    const names = trapped.map(({ id }) => `"${id}"`).join(", ");
    findings.push({
      severity: "error",
      rule: "endless-route",
      routeId: route.id,
      stepId: trapped[0].id,
      message: `${route.where}: it cannot end once it is in the loop through ${names}. Add a branch that leaves the loop.`,
    });
  }
  return findings;
}

/** A question off every path is still asked when a step requires its answer. */
function isSentBackTo(step: Step, reached: readonly Step[]): boolean {
  const isNeeded = (field: string) =>
    reached.some(({ requires }) => requires.includes(field)) && !reached.some(({ asks }) => asks.includes(field));
  return !step.run && !step.confirm && !step.finalize && step.asks.some(isNeeded);
}
