import { cleanText, truncate } from "../definition/text.js";
import type { Tool } from "../definition/tool.js";
import { copyJson, fingerprint, isRecord, type Values } from "../definition/values.js";
import { messageOf, throwIfAborted } from "../errors.js";
import type { ModelToolCall } from "../providers/provider.js";
import type { CallOutcome, LoopState, RoundCall, ToolHost, ToolTranscript } from "./loop-types.js";
import type { Toolbox, ToolManager } from "./tool-manager.js";

export interface RoundScope {
  /** What the model was shown. */
  offered: Toolbox;
  /** What may run here. */
  allowed: Toolbox;
  /** Whether the loop can be put aside until someone decides. */
  canWait: boolean;
}

export function argumentsOf(call: ModelToolCall): Values | undefined {
  try {
    const args = JSON.parse(call.arguments.trim() || "{}", (key, value) => (key === "__proto__" ? undefined : value));
    return isRecord(args) ? args : undefined;
  } catch {
    return undefined;
  }
}

export function signatureOf(call: ModelToolCall): string {
  return `${call.name} ${fingerprint(argumentsOf(call))}`;
}

/** Runs the tool calls of one turn. Budgets and remembered reads span all of the turn's loops. */
export class CallRunner {
  readonly transcript: ToolTranscript = { rounds: [], limitReached: false, verifications: [] };
  /** Tools that the model asked for where they may not run. */
  readonly outOfScope = new Set<string>();
  private readonly counts = new Map<string, number>();
  private readonly reads = new Map<string, Promise<CallOutcome>>();

  constructor(
    readonly manager: ToolManager,
    readonly host: ToolHost,
  ) {}

  /** For a side effect outside the loop, after which an earlier read may be stale. */
  forgetReads(): void {
    this.reads.clear();
  }

  /** Gives each call its outcome, except those that wait for approval and the writes behind them. */
  async settle(calls: readonly RoundCall[], loop: LoopState, scope: RoundScope): Promise<void> {
    let reading: Promise<void>[] = [];
    let isHeldUp = false;
    for (const entry of calls.filter(({ outcome }) => !outcome)) {
      const refusal = this.refusalOf(entry, scope);
      const tool = (entry.approval ? scope.offered : scope.allowed).tools.get(entry.call.name)?.tool;
      if (refusal || !tool) {
        entry.outcome = refusal;
        this.host.emit("tool_error", { callId: entry.call.id, toolName: entry.call.name, error: refusal?.text });
      } else if (tool.approval === true && !entry.approval?.approved) {
        entry.approval ??= { id: crypto.randomUUID() };
        isHeldUp = true;
      } else if (tool.readOnly && !isHeldUp) {
        reading.push(this.read(tool, entry));
      } else if (!isHeldUp || entry.approval) {
        await Promise.all(reading);
        reading = [];
        await this.write(tool, entry, loop);
      }
    }
    await Promise.all(reading);
    throwIfAborted(this.host.signal);
  }

  private refusalOf({ call, approval }: RoundCall, { offered, allowed, canWait }: RoundScope): CallOutcome | undefined {
    const refused = (text: string, isProtocolError = false) => ({ text, isError: true, isProtocolError });
    if (approval?.approved === false) return refused("This call was declined and did not run. Do not make it again.");
    // A call that waited was in scope when it was made.
    const compiled = (approval ? offered : allowed).tools.get(call.name);
    if (!compiled && offered.tools.has(call.name)) {
      this.outOfScope.add(call.name);
      return refused(`"${call.name}" belongs to another route or step and cannot run yet. Answer without it.`, true);
    }
    if (!compiled)
      return refused(`There is no tool "${call.name}". Tools: ${[...allowed.tools.keys()].join(", ")}.`, true);
    const denial = this.manager.denialOf(compiled.tool);
    if (denial) return refused(`"${call.name}" ${denial}`);
    const fault = compiled.faultIn(argumentsOf(call));
    if (fault) return refused(`Not run: ${fault}.`, true);
    if (compiled.tool.approval !== true || approval) return undefined;
    if (!canWait) return refused(`"${call.name}" needs approval, which cannot be asked for here.`);
    return this.host.isWaiting(signatureOf(call)) ? refused("This call is already waiting for approval.") : undefined;
  }

  private async read(tool: Tool, entry: RoundCall): Promise<void> {
    const signature = signatureOf(entry.call);
    const outcome = this.reads.get(signature) ?? this.invoke(tool, entry.call, crypto.randomUUID());
    this.reads.set(signature, outcome);
    entry.outcome = await outcome;
    if (entry.outcome.isError) this.reads.delete(signature);
  }

  private async write(tool: Tool, entry: RoundCall, loop: LoopState): Promise<void> {
    const { ledger, signal } = this.host;
    throwIfAborted(signal);
    const signature = signatureOf(entry.call);
    const earlier = loop.writes[signature] ?? 0;
    const slot = entry.approval?.id ?? `${earlier} ${signature}`;
    ledger[slot] ??= { key: entry.approval?.id ?? crypto.randomUUID() };
    const intent = ledger[slot];
    this.forgetReads();
    const isNew = !intent.outcome;
    if (isNew) await this.host.checkpoint();
    entry.outcome = intent.outcome ?? (await this.invoke(tool, entry.call, intent.key));
    // A failed write keeps its slot, so that the model's retry has the same key.
    if (entry.outcome.ran) {
      intent.outcome = entry.outcome;
      loop.writes[signature] = earlier + 1;
    }
    if (isNew) await this.host.checkpoint();
  }

  private async invoke(tool: Tool, call: ModelToolCall, key: string): Promise<CallOutcome> {
    const args = argumentsOf(call) ?? {};
    const used = this.counts.get(tool.id) ?? 0;
    const about = { callId: call.id, toolName: tool.id };
    const started = performance.now();
    this.host.emit("tool_start", { ...about, arguments: args });
    try {
      if (used >= (tool.maxCalls ?? Infinity))
        throw new Error(`"${tool.id}" has used its ${used} calls for this turn.`);
      this.counts.set(tool.id, used + 1);
      const { value, refusals } = await this.host.withContext(key, async (toolContext) => {
        if (typeof tool.approval === "function" && (await tool.approval(copyJson(args), toolContext)) !== true) {
          throw new Error("This call was declined and did not run. Do not make it again.");
        }
        return this.manager.execute(tool, args, toolContext);
      });
      const notes = refusals.map(({ field, message }) => `\nNot stored, ${field}: ${message}`).join("");
      const text = this.fit(textOf(value)) + notes;
      this.host.emit("tool_success", { ...about, result: text, durationMs: performance.now() - started });
      return { text, ran: true, isError: refusals.length > 0 || reportsFailure(value) };
    } catch (error) {
      const text = this.fit(messageOf(error));
      this.host.emit("tool_error", { ...about, error: text, durationMs: performance.now() - started });
      return { text, isError: true };
    }
  }

  private fit(text: string): string {
    const kept = truncate(text, this.host.maxResultLength);
    return cleanText(kept === text ? text : `${kept}\n[cut: ${text.length - kept.length} more characters]`);
  }
}

function textOf(value: unknown): string {
  if (value === undefined || value === "") return "Done.";
  try {
    return typeof value === "string" ? value : (JSON.stringify(value) ?? "Done.");
  } catch (error) {
    // The tool did run, so this must not read as a failure to retry.
    return `Done, but the result is not JSON: ${messageOf(error)}`;
  }
}

function reportsFailure(value: unknown): boolean {
  return isRecord(value) && (value.ok === false || value.success === false);
}
