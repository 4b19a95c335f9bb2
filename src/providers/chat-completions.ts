import type { Completions } from "openai/resources/chat/completions/completions";
import type { Values } from "../definition/values.js";
import { DIALECTS, isAllRequired, lowerParameters, lowerSchema } from "./lower-schema.js";
import type { ModelRequest, ModelToolCall } from "./provider.js";
import type { ProviderErrorReason } from "./provider-error.js";
import type { ReplayOwner } from "./replay.js";
import { ThinkFilter } from "./think-filter.js";
import { sumUsage } from "./token-usage.js";
import { newCallId } from "./tool-calls.js";
import type { Attempt } from "./vendor-caller.js";
import { toWireTurns, type WireTurn } from "./wire-turns.js";

/** What servers add to the format and want back in a tool loop. */
interface Extras {
  /** DeepSeek, llama.cpp and vLLM. */
  reasoning_content?: string;
  /** OpenRouter. */
  reasoning_details?: unknown[];
  /** Google's signatures, one place per call. */
  signatures?: unknown[];
}

type Delta = Completions.ChatCompletionChunk.Choice.Delta & Extras;
type CallPiece = NonNullable<Delta["tool_calls"]>[number] & { extra_content?: unknown };

const FAILURES: Record<string, ProviderErrorReason> = {
  length: "cut_off",
  model_length: "cut_off",
  content_filter: "refusal",
  error: "server",
  abort: "server",
  insufficient_system_resource: "server",
};

function messagesOf(turn: WireTurn<Extras>): Completions.ChatCompletionMessageParam[] {
  if (turn.role === "assistant") {
    if (turn.calls.length === 0) return [{ role: "assistant", content: turn.text }];
    const { signatures, ...reasoning } = turn.native ?? {};
    const calls = turn.calls.map(({ id, ...call }, index) => ({
      id,
      type: "function" as const,
      function: call,
      extra_content: signatures?.[index] ?? undefined,
    }));
    return [{ role: "assistant", content: turn.text || null, tool_calls: calls, ...reasoning }];
  }
  const results = turn.results.map(({ toolCallId, content }) => ({
    role: "tool" as const,
    tool_call_id: toolCallId,
    content,
  }));
  if (turn.texts.length === 0) return results;
  // Many chat templates refuse two user messages in a row, and some a user message after a result.
  const bridge = results.length > 0 ? [{ role: "assistant" as const, content: "(Results received.)" }] : [];
  return [...results, ...bridge, { role: "user", content: turn.texts.join("\n\n") }];
}

export function chatBody(request: ModelRequest, owner: ReplayOwner, maxTokens: number | undefined): Values {
  const { system, tools, toolChoice, effort } = request;
  const schema = request.schema && lowerSchema(request.schema, DIALECTS.compatible);
  const messages = toWireTurns<Extras>(request, owner).flatMap(messagesOf);
  return {
    model: owner.model,
    stream: true,
    stream_options: { include_usage: true },
    messages: system ? [{ role: "system", content: system }, ...messages] : messages,
    // The older name, which is the only one that every local server reads.
    max_tokens: maxTokens,
    reasoning_effort: effort,
    ...(schema && {
      response_format: { type: "json_schema", json_schema: { name: "answer", schema, strict: isAllRequired(schema) } },
    }),
    ...(tools.length > 0 && {
      tool_choice: toolChoice,
      tools: tools.map(({ name, description, parameters }) => ({
        type: "function",
        function: { name, description, parameters: lowerParameters(parameters) },
      })),
    }),
  } satisfies Completions.ChatCompletionCreateParamsStreaming;
}

type OpenCall = ModelToolCall & { index: number; signature?: unknown };

/** Some servers give every call index 0, or none, and tell them apart by id alone. */
function addPiece(calls: OpenCall[], { index, id, function: piece, extra_content }: CallPiece): void {
  let call = calls.findLast((each) => each.index === index);
  if (!call || (id && call.id && id !== call.id)) {
    call = { index, id: "", name: "", arguments: "" };
    calls.push(call);
  }
  call.id ||= id ?? "";
  call.name ||= piece?.name ?? "";
  call.arguments += piece?.arguments ?? "";
  call.signature ??= extra_content;
}

export async function* readChat(open: () => PromiseLike<unknown>): Attempt {
  const calls: OpenCall[] = [];
  const extras: Extras = {};
  const filter = new ThinkFilter();
  let usage: Completions.ChatCompletionChunk["usage"];
  let model: string | undefined;
  let stop: string | undefined;
  let refusal = "";
  for await (const chunk of (await open()) as AsyncIterable<Completions.ChatCompletionChunk>) {
    const choice = chunk.choices?.[0];
    const delta: Delta = choice?.delta ?? {};
    usage = chunk.usage ?? usage;
    model = chunk.model || model;
    stop = choice?.finish_reason || stop;
    refusal += delta.refusal ?? "";
    if (delta.reasoning_content) extras.reasoning_content = (extras.reasoning_content ?? "") + delta.reasoning_content;
    if (delta.reasoning_details?.length) {
      extras.reasoning_details = [...(extras.reasoning_details ?? []), ...delta.reasoning_details];
    }
    for (const piece of delta.tool_calls ?? []) addPiece(calls, piece);
    yield filter.write(delta.content ?? "");
  }
  return {
    stop,
    failure: refusal ? "refusal" : FAILURES[stop ?? ""],
    detail: refusal,
    model,
    usage: sumUsage({
      input: usage?.prompt_tokens,
      cached: usage?.prompt_tokens_details?.cached_tokens,
      output: usage?.completion_tokens,
      reasoning: usage?.completion_tokens_details?.reasoning_tokens,
    }),
    calls: calls.map(({ id, name, arguments: args }, position) => {
      const isUsable = id && calls.findIndex((other) => other.id === id) === position;
      return { id: isUsable ? id : newCallId(), name, arguments: args };
    }),
    native: { ...extras, signatures: calls.map(({ signature }) => signature) },
  };
}
