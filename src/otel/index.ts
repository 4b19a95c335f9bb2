export { type TraceOptions, traceAgent } from "./trace-agent.js";
