import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { OpenAICompatibleProvider } from "wayform";
import { call, requestOf } from "./calls.js";

// The clocks are the same for every vendor. A client that uses no socket lets fake time drive them exactly.
beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Each of `answers` is an error to throw, or the pauses before the pieces of a stream. */
function timed(answers, options = {}) {
  const began = Date.now();
  const starts = [];
  async function* pieces(pauses) {
    for (const pause of pauses) {
      if (pause) await sleep(pause);
      yield { choices: [{ delta: { content: "x" } }] };
    }
    yield { choices: [{ finish_reason: "stop" }] };
  }
  const create = async () => {
    const answer = answers[starts.push(Date.now() - began) - 1];
    if (answer instanceof Error) throw answer;
    return pieces(answer);
  };
  const client = { chat: { completions: { create } } };
  return { starts, provider: new OpenAICompatibleProvider({ model: "m", client, ...options }) };
}

const busy = (headers = {}) => Object.assign(new Error("Busy"), { status: 503, headers: new Headers(headers) });

async function outcome(provider) {
  const settled = call(provider).catch((error) => error);
  await vi.runAllTimersAsync();
  return settled;
}

it("stops both clocks while the reader is busy", async () => {
  const { provider } = timed([[0, 0, 0]], { stallTimeoutMs: 100, timeoutMs: 200 });
  const types = [];
  for await (const { type } of provider.stream(requestOf())) {
    types.push(type);
    await vi.advanceTimersByTimeAsync(60_000);
  }
  expect(types).toEqual(["text", "text", "text", "finish"]);
  expect(vi.getTimerCount()).toBe(0);
});

it("lets a slow stream run for as long as it is never silent for too long", async () => {
  expect((await outcome(timed([[90, 90, 90]], { stallTimeoutMs: 100 }).provider)).text).toBe("xxx");
  expect((await outcome(timed([[90, 110]], { stallTimeoutMs: 100 }).provider)).reason).toBe("timeout");
});

it("retries a call that never begins, within one deadline", async () => {
  const options = { stallTimeoutMs: 100, timeoutMs: 250, maxRetries: 9, maxRetryDelayMs: 10 };
  const { provider, starts } = timed(Array(9).fill([500]), options);
  expect((await outcome(provider)).message).toContain("`timeoutMs`");
  expect(starts).toEqual([0, 110, 220]);
});

it("waits as long as Retry-After asks, up to the cap", async () => {
  const { provider, starts } = timed([busy({ "retry-after": "3" }), busy({ "retry-after": "3600" }), [0]]);
  expect((await outcome(provider)).text).toBe("x");
  expect(starts).toEqual([0, 3000, 13_000]);
});

it("doubles its pause when the vendor names none", async () => {
  const { provider, starts } = timed([busy(), busy({ "retry-after": "soon" }), busy(), [0]], { maxRetries: 3 });
  await outcome(provider);
  for (const [index, most] of [500, 1000, 2000].entries()) {
    expect(starts[index + 1] - starts[index]).toBeGreaterThanOrEqual(most / 2);
    expect(starts[index + 1] - starts[index]).toBeLessThanOrEqual(most);
  }
});

it("takes Infinity as no limit", async () => {
  const { provider } = timed([[1e6]], { timeoutMs: Infinity, stallTimeoutMs: Infinity });
  expect((await outcome(provider)).text).toBe("x");
});
