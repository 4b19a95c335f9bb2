import { END_ROUTE } from "../definition/options.js";
import type { Route } from "../definition/route.js";
import type { Step } from "../definition/step.js";
import { describeCondition, routeEdges } from "./route-edges.js";

/** A Mermaid flowchart with a box for each route. */
export function toMermaid(routes: readonly Route[]): string {
  // Nodes are numbered, because an id of the developer's may be a keyword, such as `end`.
  const keys = new Map(routes.map((route, index) => [route.id, `r${index}`]));
  const boxes = routes.flatMap((route, index) => drawRoute(route, `r${index}`));
  const links = routes.flatMap(({ options: { onComplete } }, index) => {
    const next = typeof onComplete === "string" && keys.get(onComplete);
    return next ? `r${index} ==>|"on complete"| ${next}` : [];
  });
  return ["flowchart TD", ...indent([...boxes, ...links])].join("\n");
}

function drawRoute(route: Route, key: string): string[] {
  const steps = route.getAllSteps();
  const edges = routeEdges(route);
  const exits = [
    { id: END_ROUTE, node: `${key}_done`, label: "End" },
    { id: "handoff", node: `${key}_handoff`, label: "Hand-off" },
  ].filter(({ id }) => edges.some(({ to }) => to === id));
  const nodeOf = (id: string) =>
    exits.find((exit) => exit.id === id)?.node ?? `${key}_s${steps.findIndex((step) => step.id === id)}`;
  const body = [
    ...steps.map((step) => `${nodeOf(step.id)}${drawStep(step)}`),
    ...exits.map(({ node, label }) => `${node}([${quote(label)}])`),
    ...edges.map(({ from, to, kind, label }) => {
      return `${nodeOf(from)} ${kind === "next" ? "-->" : "-.->"}${label ? `|${quote(label)}|` : ""} ${nodeOf(to)}`;
    }),
  ];
  return [`subgraph ${key} [${quote(route.title)}]`, ...indent(body), "end"];
}

function drawStep(step: Step): string {
  const label = quote(
    step.id,
    step.collect.length > 0 && `${step.task ? "finds" : "asks"}: ${step.collect.join(", ")}`,
    step.when !== undefined && `when: ${describeCondition(step.when)}`,
    step.skipIf !== undefined && `skip if: ${describeCondition(step.skipIf, "or")}`,
  );
  if (step.confirm) return `{{${label}}}`;
  return step.run || step.task ? `[[${label}]]` : `[${label}]`;
}

/** All but words and plain punctuation, since Mermaid reads HTML, Markdown and directives even in a quoted label. */
const MARKUP =
  /[^\p{L}\p{M}\p{N} .,:?!=()'…_-]|(?<![a-zA-Z\d])_|_(?![a-zA-Z\d])|^-|(?<=^\d+)[.)]|:(?! )|(?<=direction) /gu;

function quote(...lines: (string | false)[]): string {
  const encode = (line: string) => line.replace(/\s+/g, " ").replace(MARKUP, (char) => `#${char.codePointAt(0)};`);
  return `"${lines.flatMap((line) => (line ? encode(line) : [])).join("<br>") || " "}"`;
}

function indent(lines: readonly string[]): string[] {
  return lines.map((line) => `  ${line}`);
}
