import { isRecord, toList, type Values } from "../definition/values.js";
import type { ModelEvent, ModelRequest, ModelTool, ModelToolCall } from "./provider.js";
import { argumentsObject, newCallId } from "./tool-calls.js";

type WrittenCall = Omit<ModelToolCall, "id">;

/** Where JSON begins, or a call that is named outside its JSON: `<function=name>` or `[TOOL_CALLS]name`. */
const OPENING = /<function=([\w-]+)>|\[TOOL_CALLS\]\s*([\w-]+)(?:\[ARGS\])?\s*(?=\{)|\{/g;
const PARAMETER = /<parameter=([^<>]+)>\n?(.*?)\n?<\/parameter>/gs;

/** The index after the object that opens at `start`, or the text's end if it never closes. */
function endOfObject(text: string, start: number): number {
  let depth = 0;
  let isInString = false;
  for (let at = start; at < text.length; at++) {
    const char = text[at];
    if (char === "\\") at++;
    else if (char === '"') isInString = !isInString;
    else if (!isInString && char === "{") depth++;
    else if (!isInString && char === "}" && --depth === 0) return at + 1;
  }
  return text.length;
}

function callsInObject(object: Values): WrittenCall[] {
  return toList(object.tool_calls ?? object).flatMap((entry) => {
    const call = isRecord(entry) && isRecord(entry.function) ? entry.function : entry;
    if (!isRecord(call) || typeof call.name !== "string") return [];
    const args = call.arguments ?? call.parameters;
    if (args === undefined && Object.keys(call).length > 1) return [];
    return { name: call.name, arguments: typeof args === "string" ? args : JSON.stringify(args ?? {}) };
  });
}

/** Tagged parameters are all text, so the tool's schema says which of them are JSON. */
function taggedArguments(body: string, tool: ModelTool | undefined): string {
  if (!body.includes("<parameter=")) return body.trim() || "{}";
  const entries = [...body.matchAll(PARAMETER)].map(([, name = "", text = ""]) => {
    const isText = toList(tool?.parameters.properties?.[name]?.type).includes("string");
    return [name, isText ? text : (argumentsObject(`{"value":${text}}`).value ?? text)];
  });
  return JSON.stringify(Object.fromEntries(entries));
}

/** Only outermost objects are read, so a call that is quoted within an answer is not one. */
function findCalls(text: string, tools: ModelTool[]): WrittenCall[] {
  const calls: WrittenCall[] = [];
  let end = 0;
  for (const { 0: opening, 1: tagged, 2: marked, index } of text.matchAll(OPENING)) {
    if (index < end) continue;
    const body = index + opening.length;
    if (tagged) {
      end = text.indexOf("</function>", body);
      if (end < 0) break;
      const tool = tools.find(({ name }) => name === tagged);
      calls.push({ name: tagged, arguments: taggedArguments(text.slice(body, end), tool) });
    } else {
      end = endOfObject(text, marked ? body : index);
      if (marked) calls.push({ name: marked, arguments: text.slice(body, end) });
      else calls.push(...callsInObject(argumentsObject(text.slice(index, end))));
    }
  }
  return calls;
}

/** The names that a text gives the way a call does, however it is spaced, quoted or escaped. */
function namesCalledIn(text: string): Set<string | undefined> {
  const matches = text.matchAll(/(?:name[\s"'\\]*:|<function=|\[TOOL_CALLS\])[\s"'\\]*(?=([\w-]{1,64}))/gi);
  return new Set([...matches].map(([, name]) => name?.toLowerCase()));
}

/** If a user or a tool's result spelled out a call to a tool, the model's may be an echo, and is left as text. */
function recover(text: string, { tools, messages }: ModelRequest): WrittenCall[] {
  const written = namesCalledIn(text);
  const planted = messages.filter(({ role }) => role !== "assistant").map(({ content }) => namesCalledIn(content));
  return findCalls(text, tools).filter(({ name }) => {
    const isOwn = written.has(name.toLowerCase()) && !planted.some((names) => names.has(name.toLowerCase()));
    return isOwn && tools.some((tool) => tool.name === name);
  });
}

/**
 * Turns calls that a model wrote as text into real ones. Text is held back until it is known
 * not to be a call, which an answer shows with its first key.
 */
export async function* recoverWrittenCalls(
  events: AsyncIterable<ModelEvent>,
  request: ModelRequest,
  answerKeys: readonly string[],
): AsyncGenerator<ModelEvent> {
  if (request.tools.length === 0 || request.toolChoice === "none") return yield* events;
  let held: string | undefined = "";
  for await (const event of events) {
    if (held === undefined) {
      yield event;
      continue;
    }
    if (event.type === "text") {
      held += event.text;
      const firstKey = /^\s*(?:```\w*\s*)?\{\s*"(\w+)"/.exec(held)?.[1];
      if (!firstKey || firstKey === "name" || !answerKeys.includes(firstKey)) continue;
    }
    const calls = event.type === "finish" ? recover(held, request) : [];
    if (event.type === "finish" && calls.length > 0) {
      for (const call of calls) yield { type: "tool_call", call: { id: newCallId(), ...call } };
      yield { ...event, finishReason: "tool_calls" };
      return;
    }
    if (held) yield { type: "text", text: held };
    held = undefined;
    if (event.type !== "text") yield event;
  }
}
