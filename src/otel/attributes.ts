import type { Attributes } from "@opentelemetry/api";
import type { AgentResponse, CallTrace, ModelMessage, ModelToolCall, TokenUsage, ToolCallRecord } from "../index.js";

/** Where the conventions call a vendor by another name than its provider does. */
const VENDORS: Record<string, string> = { gemini: "gcp.gemini" };

export function vendorName(provider: string): string {
  return VENDORS[provider] ?? provider;
}

export function usageAttributes({ input, cached, output, reasoning }: TokenUsage): Attributes {
  return {
    "gen_ai.usage.input_tokens": input,
    "gen_ai.usage.cache_read.input_tokens": cached,
    "gen_ai.usage.output_tokens": output,
    "gen_ai.usage.reasoning.output_tokens": reasoning,
  };
}

export function resultAttributes({ stoppedReason, session, usage, executedSteps }: AgentResponse): Attributes {
  return {
    ...usageAttributes(usage),
    "wayform.stopped_reason": stoppedReason,
    "wayform.route.id": session.currentRoute?.id ?? executedSteps.at(-1)?.routeId,
    "wayform.step.id": session.currentStep?.id,
    "wayform.executed_steps": executedSteps.map(({ id }) => id),
    "wayform.model_calls": usage.calls,
    "wayform.cost": usage.cost,
  };
}

function partsOf(text: string, toolCalls: readonly ModelToolCall[] = []): object[] {
  return [
    ...(text ? [{ type: "text", content: text }] : []),
    ...toolCalls.map(({ id, name, arguments: args }) => ({ type: "tool_call", id, name, arguments: args })),
  ];
}

function inputMessage(message: ModelMessage): object {
  const { role, content } = message;
  if (role === "tool")
    return { role, parts: [{ type: "tool_call_response", id: message.toolCallId, response: content }] };
  return { role, parts: partsOf(content, role === "assistant" ? message.toolCalls : []) };
}

function outputMessages(parts: object[], finishReason: string): string {
  return JSON.stringify([{ role: "assistant", parts, finish_reason: finishReason }]);
}

export function callContent({ request, text, toolCalls, error }: CallTrace): Attributes {
  const finishReason = error ? "error" : toolCalls.length > 0 ? "tool_call" : "stop";
  return {
    "gen_ai.system_instructions": JSON.stringify(partsOf(request.system)),
    "gen_ai.input.messages": JSON.stringify(request.messages.map(inputMessage)),
    "gen_ai.output.messages": outputMessages(partsOf(text, toolCalls), finishReason),
  };
}

export function toolContent(call: ToolCallRecord): Attributes {
  return { "gen_ai.tool.call.arguments": JSON.stringify(call.arguments), "gen_ai.tool.call.result": call.result };
}

export function turnContent(message: string | undefined, reply: string | undefined): Attributes {
  return {
    "gen_ai.input.messages": message && JSON.stringify([inputMessage({ role: "user", content: message })]),
    "gen_ai.output.messages": reply && outputMessages(partsOf(reply), "stop"),
  };
}
