export { checkAgent } from "./check-agent.js";
export type { Finding } from "./finding.js";
export { type RouteEdge, routeEdges } from "./route-edges.js";
export { toMermaid } from "./to-mermaid.js";
