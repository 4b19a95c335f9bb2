import { createHash, randomUUID } from "node:crypto";
import { fingerprint, isRecord, type Values } from "../definition/values.js";
import type { ModelMessage, ModelRequest, ModelToolCall } from "./provider.js";

export interface ReplayOwner {
  vendor: string;
  model: string;
}

export type ToolResult = Extract<ModelMessage, { role: "tool" }>;

export interface UserTurn {
  role: "user";
  /** They answer the turn before, in the order of its calls, and go ahead of `texts`. */
  results: ToolResult[];
  texts: string[];
}

export interface AssistantTurn<Native> {
  role: "assistant";
  text: string;
  calls: ModelToolCall[];
  /** The turn as the vendor sent it, when this very model made it. */
  native?: Native;
  /** Whether the instructions, tools and earlier messages are still those that `native` was made with. */
  hasSamePrefix?: boolean;
}

export type WireTurn<Native> = UserTurn | AssistantTurn<Native>;

const PORTABLE_ID = /^[\w-]{1,40}$/;

function digest(value: unknown): string {
  return createHash("sha256").update(fingerprint(value)).digest("hex");
}

function prefixOf({ system, tools, messages }: ModelRequest, length = messages.length): string {
  return digest([system, tools, messages.slice(0, length)]);
}

/** The output is kept as text, so that a store that reorders keys still gives it back byte for byte. */
export function sealReplay(owner: ReplayOwner, request: ModelRequest, native: unknown): unknown {
  return { ...owner, prefix: prefixOf(request), output: JSON.stringify(native) };
}

/** For a call that came without an id. Nine letters and digits suit the strictest servers. */
export function newCallId(): string {
  return digest(randomUUID()).slice(0, 9);
}

/** Vendors want an object here, even for a call whose arguments were broken. Its result says what was wrong. */
export function argumentsObject(text: string): Values {
  try {
    const parsed: unknown = JSON.parse(text);
    return isRecord(parsed) ? parsed : {};
  } catch {
    return {};
  }
}

/**
 * The messages in the form that the strictest vendor demands: the user first and last, roles that
 * alternate, no blank text, no half characters, and call ids that any vendor takes.
 */
export function toWireTurns<Native>(request: ModelRequest, owner: ReplayOwner): WireTurn<Native>[] {
  const turns: WireTurn<Native>[] = [];
  const usedIds = new Set<string>();
  let unanswered: { given: string; sent: string; name: string }[] = [];
  const userTurn = (): UserTurn => {
    const last = turns.at(-1);
    if (last?.role === "user") return last;
    const turn: UserTurn = { role: "user", results: [], texts: [] };
    turns.push(turn);
    return turn;
  };

  for (const [index, message] of request.messages.entries()) {
    const text = message.content.trim() && message.content.toWellFormed();
    if (message.role === "tool") {
      const { results } = userTurn();
      const isOpen = ({ sent }: { sent: string }) => !results.some(({ toolCallId }) => toolCallId === sent);
      const call = unanswered.find((each) => each.given === message.toolCallId && isOpen(each));
      const place = ({ toolCallId }: ToolResult) => unanswered.findIndex(({ sent }) => sent === toolCallId);
      results.push({
        ...message,
        content: text,
        name: call?.name ?? message.name,
        toolCallId: call?.sent ?? message.toolCallId,
      });
      results.sort((a, b) => place(a) - place(b));
    } else if (message.role === "user") {
      if (text) userTurn().texts.push(text);
    } else if (text || message.toolCalls?.length) {
      const own = openReplay<Native>(message.replay, owner, () => prefixOf(request, index));
      unanswered = [];
      const calls = (message.toolCalls ?? []).map((call, position) => {
        const isUsable = own || (PORTABLE_ID.test(call.id) && !usedIds.has(call.id));
        const id = isUsable ? call.id : digest([index, position]).slice(0, 9);
        usedIds.add(id);
        // Another model may have made up a name that this vendor refuses.
        const name = own ? call.name : call.name.replace(/[^\w-]/g, "_").slice(0, 64) || "unknown";
        unanswered.push({ given: call.id, sent: id, name });
        return { id, name, arguments: JSON.stringify(argumentsObject(call.arguments)) };
      });
      if (turns.length === 0) userTurn().texts.push("(The conversation begins.)");
      const last = turns.at(-1);
      if (last?.role === "assistant" && last.calls.length === 0) {
        turns[turns.length - 1] = { role: "assistant", text: `${last.text}\n\n${text}`.trim(), calls, ...own };
      } else turns.push({ role: "assistant", text, calls, ...own });
    }
  }
  if (turns.at(-1)?.role !== "user") userTurn().texts.push("(Go on.)");
  return turns;
}

function openReplay<Native>(replay: unknown, { vendor, model }: ReplayOwner, prefix: () => string) {
  if (!isRecord(replay) || replay.vendor !== vendor || replay.model !== model) return undefined;
  return { native: JSON.parse(String(replay.output)) as Native, hasSamePrefix: replay.prefix === prefix() };
}
