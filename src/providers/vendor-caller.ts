import { throwIfAborted } from "../errors.js";
import { CallClock } from "./call-clock.js";
import type { ModelEvent, ModelRequest, ModelToolCall, ReasoningEffort, TokenUsage } from "./provider.js";
import { ProviderError, type ProviderErrorReason } from "./provider-error.js";
import { sealReplay } from "./replay.js";
import { sumUsage, withWasted } from "./token-usage.js";
import { isOutOfQuota, retryAfterOf, toProviderError } from "./vendor-failure.js";
import { checkVendorOptions, type VendorOptions } from "./vendor-options.js";

/** How a vendor's stream ended. */
export interface Ending {
  /** The vendor's word for it. Missing when the stream just stopped. */
  stop?: string | null;
  /** Set unless the answer is whole. */
  failure?: ProviderErrorReason;
  detail?: string | null;
  model?: string;
  usage: TokenUsage;
  calls: ModelToolCall[];
  /** The answer in the vendor's own form, to be sent back with the results of its calls. */
  native: unknown;
}

/** Yields once for every event of the vendor's: its text, or "" as a sign of life. */
export type Attempt = AsyncGenerator<string, Ending>;

export interface Vendor<Client> {
  /** The options that only this provider takes. */
  ownOptions?: readonly string[];
  name: string;
  connect(): Promise<Client>;
  attempt(client: Client, request: ModelRequest): Attempt;
}

const FIRST_BACKOFF_MS = 500;

/** The agent retries these itself, and two layers of retries would multiply. */
const BAD_ANSWERS: readonly ProviderErrorReason[] = ["cut_off", "malformed_output"];

const REFUSED_EFFORT = /effort|budget|thinking.?(level|config)|support thinking/i;

const PROBLEMS: Partial<Record<ProviderErrorReason, string>> = {
  cut_off: "The model's answer was cut off at a token limit",
  refusal: "The model refused to answer",
  sensitive_data: "The vendor blocked the answer for holding sensitive personal data",
  malformed_output: "The model's answer is unusable",
};

/** What is the same for every vendor: time limits, aborts, retries, and what counts as success. */
export class VendorCaller<Client> {
  private client?: Client;
  /** Efforts that this model has refused, and what it took in their place. */
  private readonly efforts = new Map<ReasoningEffort | undefined, ReasoningEffort | undefined>();

  constructor(
    where: string,
    private readonly options: VendorOptions<Client>,
    private readonly vendor: Vendor<Client>,
  ) {
    checkVendorOptions(where, options, vendor.ownOptions);
    this.client = options.client;
  }

  async *stream(request: ModelRequest): AsyncGenerator<ModelEvent> {
    const { timeoutMs = 300_000, stallTimeoutMs = 60_000, maxRetries = 2, maxRetryDelayMs = 10_000 } = this.options;
    const { name } = this.vendor;
    throwIfAborted(request.signal);
    this.client ??= await this.vendor.connect().catch((cause) => Promise.reject(toProviderError(name, cause)));
    const clock = new CallClock(timeoutMs, stallTimeoutMs, request.signal);
    let effort = this.efforts.has(request.effort) ? this.efforts.get(request.effort) : request.effort;
    let wasted: TokenUsage | undefined;
    let hasOutput = false;
    for (let retries = 0; ; ) {
      try {
        for await (const event of this.tryOnce(this.client, { ...request, effort }, clock)) {
          hasOutput = true;
          if (effort !== request.effort) this.efforts.set(request.effort, effort);
          yield event.type === "finish" ? { ...event, usage: sumUsage(event.usage, wasted) } : event;
        }
        return;
      } catch (cause) {
        throwIfAborted(request.signal);
        const error = toProviderError(name, cause);
        if (hasOutput) throw withWasted(error, wasted);
        if (effort && error.reason === "bad_request" && REFUSED_EFFORT.test(error.message)) {
          effort = effort === "none" ? "low" : undefined;
          continue;
        }
        const backoff = FIRST_BACKOFF_MS * 2 ** retries * (0.5 + Math.random() / 2);
        const delay = Math.min(retryAfterOf(error) ?? backoff, maxRetryDelayMs);
        const mayHelp = error.retryable && !BAD_ANSWERS.includes(error.reason) && !isOutOfQuota(error);
        if (!mayHelp || retries++ >= maxRetries || !clock.hasTimeFor(delay)) throw withWasted(error, wasted);
        wasted = sumUsage(wasted, error.usage);
        await clock.pause(delay);
      }
    }
  }

  private async *tryOnce(client: Client, request: ModelRequest, clock: CallClock): AsyncGenerator<ModelEvent> {
    const connection = new AbortController();
    const attempt = this.vendor.attempt(client, { ...request, signal: connection.signal });
    const next = () => clock.wait(() => attempt.next());
    try {
      let hasText = false;
      let step = await next();
      for (; !step.done; step = await next()) {
        hasText ||= /\S/.test(step.value);
        if (hasText && step.value) yield { type: "text", text: step.value };
      }
      yield* this.conclude(request, step.value, hasText);
    } finally {
      connection.abort();
    }
  }

  /** Calls are given out only here, so none from an answer that failed can ever run. */
  private *conclude(request: ModelRequest, ending: Ending, hasText: boolean): Generator<ModelEvent> {
    const { stop, failure, detail, usage, calls } = ending;
    if (!stop) throw new ProviderError("incomplete_stream", "The stream ended without its final event.", { usage });
    if (failure) {
      const problem = PROBLEMS[failure] ?? `The call to ${this.vendor.name} failed`;
      throw new ProviderError(failure, `${problem} (${detail ? `${stop}: ${detail}` : stop}).`, { usage });
    }
    const model = ending.model || this.options.model;
    if (calls.length === 0) {
      if (!hasText) throw new ProviderError("malformed_output", "The model's answer is empty.", { usage });
      yield { type: "finish", finishReason: "stop", model, usage };
      return;
    }
    for (const call of calls) yield { type: "tool_call", call: { ...call, arguments: call.arguments || "{}" } };
    const replay = sealReplay({ vendor: this.vendor.name, model: this.options.model }, request, ending.native);
    yield { type: "finish", finishReason: "tool_calls", model, usage, replay };
  }
}
