import type { Step } from "../../definition/step.js";
import { messageOf, throwIfAborted } from "../../errors.js";
import type { ModelRequest } from "../../providers/provider.js";
import { ProviderError } from "../../providers/provider-error.js";
import type { RoundReply } from "../../tools/tool-loop.js";
import type { ModelRole } from "../agent-options.js";
import type { CallPurpose, CallTrace, RequestSize } from "../events.js";
import type { Usage } from "../response.js";
import type { Turn } from "../turn/turn.js";

export type CallRequest = Omit<ModelRequest, "signal" | "effort">;

/** The step's model, or else the route's, or else the agent's. */
export function roleFor(turn: Turn, step?: Step): ModelRole {
  const { roles, defaultRole, options } = turn.runtime;
  for (const choice of [step?.model, turn.route?.options.model, options.model]) {
    try {
      const name = typeof choice === "function" ? choice(turn.scope()) : choice;
      turn.definition.checkModel("A `model` function", name);
      const role = name === undefined ? undefined : roles.get(name);
      if (role) return role;
    } catch (cause) {
      throw new ProviderError("bad_request", `No model could be chosen: ${messageOf(cause)}`, { cause });
    }
  }
  if (!defaultRole) throw new ProviderError("bad_request", "This needs a model, and the agent has no `provider`.");
  return defaultRole;
}

function sizeOf({ system, messages, schema, tools }: CallRequest): RequestSize {
  return {
    system: system.length,
    messages: messages.reduce((sum, message) => sum + message.content.length, 0),
    schema: schema ? JSON.stringify(schema).length : 0,
    tools: tools.length > 0 ? JSON.stringify(tools).length : 0,
  };
}

/** Makes one call, hands its text to `onText` as it comes, and keeps its trace. Failures are `ProviderError`s. */
export async function callModel(
  turn: Turn,
  { provider, effort }: ModelRole,
  purpose: CallPurpose,
  given: CallRequest,
  onText: (text: string) => void | Promise<void> = () => {},
): Promise<RoundReply> {
  const { signal } = turn;
  throwIfAborted(signal);
  const request = effort ? { ...given, effort } : given;
  const callId = `${turn.id}:${turn.calls.length + 1}`;
  const about = { callId, purpose, provider: provider.name, model: provider.model };
  const trace: CallTrace = { request, text: "", toolCalls: [], durationMs: 0, ...about };
  turn.calls.push(trace);
  if (!turn.runtime.listeners.isEmpty) turn.emit("model_start", { ...about, size: sizeOf(request) });
  const started = performance.now();
  let isInCallback = false;
  try {
    for await (const event of provider.stream({ signal, ...request })) {
      throwIfAborted(signal);
      if (event.type === "tool_call") trace.toolCalls.push(event.call);
      else if (event.type === "text") {
        trace.text += event.text;
        isInCallback = true;
        await onText(event.text);
        isInCallback = false;
      } else {
        const { model, usage, finishReason, replay } = event;
        Object.assign(trace, { model, usage, durationMs: performance.now() - started });
        turn.emit("model_success", { callId, model, usage, finishReason, durationMs: trace.durationMs });
        return { text: trace.text, toolCalls: trace.toolCalls, replay };
      }
    }
    throw new ProviderError("incomplete_stream", "The model's stream ended without its final event.");
  } catch (cause) {
    const error = cause instanceof ProviderError ? cause : new ProviderError("server", messageOf(cause), { cause });
    Object.assign(trace, { error: error.message, usage: error.usage, durationMs: performance.now() - started });
    const reason = signal.aborted ? "aborted" : error.reason;
    turn.emit("model_error", { callId, reason, error: error.message, durationMs: trace.durationMs });
    throwIfAborted(signal);
    throw isInCallback ? cause : error;
  }
}

/**
 * Tries again after an answer that broke off or cannot be read. A call that failed before it began
 * is not tried again here: its provider has already done that.
 */
export async function withAnswerRetries<T>(turn: Turn, attempt: () => Promise<T>, undo = () => true): Promise<T> {
  for (let retries = 0; ; retries++) {
    const index = turn.calls.length;
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof ProviderError)) throw error;
      const hadBegun = ["malformed_output", "cut_off"].includes(error.reason) || Boolean(turn.calls[index]?.text);
      if (!undo() || !error.retryable || !hadBegun || retries >= turn.runtime.limits.answerRetries) throw error;
      turn.emit("reply_dropped", { reason: error.message });
    }
  }
}

export function usageOf(turn: Turn): Usage {
  const { prices } = turn.runtime.options;
  const total: Usage = { input: 0, cached: 0, output: 0, reasoning: 0, calls: turn.calls.length };
  let cost = 0;
  for (const { usage, model } of turn.calls) {
    if (!usage) continue;
    for (const kind of ["input", "cached", "output", "reasoning"] as const) total[kind] += usage[kind];
    // Vendors answer with a dated name, such as "model-2026-01-31" for "model".
    const price = prices?.[model] ?? prices?.[model.replace(/-(\d{4}-\d\d-\d\d|\d{8}|\d{3})$/, "")];
    const { input = Number.NaN, cached = input, output = Number.NaN } = price ?? {};
    cost += ((usage.input - usage.cached) * input + usage.cached * cached + usage.output * output) / 1e6;
  }
  return prices && !Number.isNaN(cost) ? { ...total, cost } : total;
}
