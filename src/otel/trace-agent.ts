import { type TracerProvider, trace } from "@opentelemetry/api";
import { checkOptionNames } from "../definition/checks.js";
import type { AgentEvent } from "../index.js";
import { TurnSpans } from "./turn-spans.js";

/** The options of `traceAgent`. */
export interface TraceOptions {
  /** Default: the global one. */
  tracerProvider?: TracerProvider;
  /** Records messages, prompts, tool arguments, tool results and error messages, with sensitive values masked. */
  captureContent?: boolean;
}

/**
 * Records each turn as a span, with its model calls, tools and side effects as children, in OpenTelemetry's
 * GenAI conventions. Gives a function that stops tracing; turns under way are still recorded to their end.
 */
export function traceAgent(
  agent: { addEventListener(listener: (event: AgentEvent) => unknown): () => void },
  options: TraceOptions = {},
): () => void {
  checkOptionNames("traceAgent", options, ["tracerProvider", "captureContent"]);
  const tracer = (options.tracerProvider ?? trace).getTracer("wayform");
  const turns = new Map<string, TurnSpans>();
  let isStopped = false;
  const leaveIfDone = () => {
    if (isStopped && turns.size === 0) unsubscribe();
  };
  const unsubscribe = agent.addEventListener((event) => {
    if (event.type === "turn_start" && !isStopped) {
      turns.set(event.turnId, new TurnSpans(tracer, event, options.captureContent === true));
    }
    const spans = turns.get(event.turnId);
    if (event.type === "turn_complete" || event.type === "turn_error") turns.delete(event.turnId);
    spans?.record(event);
    leaveIfDone();
  });
  return () => {
    isStopped = true;
    leaveIfDone();
  };
}
