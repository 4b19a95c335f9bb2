import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { afterEach, describe, expect, it, vi } from "vitest";
import { Agent, DefinitionError, FallbackProvider, ProviderError } from "wayform";
import { ScriptedProvider } from "wayform/testing";
import { MODES, send } from "../support/bot.js";
import { ASK_COVERAGE, COVERED, call, coverage, LOOKUP_CALL } from "./calls.js";
import { ANTHROPIC, GEMINI, OPENAI, serve } from "./vendors/index.js";

const DOWN = new ProviderError("server", "It is down.");
const scripted = (model, ...answers) => new ScriptedProvider(answers, { model });

afterEach(() => void vi.useRealTimers());

it("answers from the first provider that can, and names its model", async () => {
  const providers = [scripted("a", DOWN), scripted("b", new Error("bug")), scripted("c", {}), scripted("d", {})];
  expect((await call(new FallbackProvider(providers))).finish.model).toBe("c");
  expect(providers.map(({ requests }) => requests.length)).toEqual([1, 1, 1, 0]);
});

it("tries each once, then says what went wrong with each", async () => {
  const provider = new FallbackProvider([
    scripted("a", DOWN),
    scripted("b", new ProviderError("timeout", "Too slow.")),
  ]);
  const message = "Every provider failed. a: It is down. b: Too slow.";
  await expect(call(provider)).rejects.toMatchObject({ reason: "timeout", message });
});

it.each(["auth", "bad_request", "refusal", "sensitive_data"])("does not take a %s error elsewhere", async (reason) => {
  const backup = scripted("b", {});
  const provider = new FallbackProvider([scripted("a", new ProviderError(reason, "No.")), backup]);
  await expect(call(provider)).rejects.toMatchObject({ reason });
  expect(backup.requests).toEqual([]);
});

it("counts what an earlier provider cost when a later one refuses", async () => {
  const usage = { input: 10, cached: 0, output: 1, reasoning: 0 };
  const failing = ["server", "refusal"].map((reason) => scripted(reason, new ProviderError(reason, "No.", { usage })));
  await expect(call(new FallbackProvider(failing))).rejects.toMatchObject({ reason: "refusal", usage: { input: 20 } });
});

it("does not move on after an abort", async () => {
  const controller = new AbortController();
  const backup = scripted("b", {});
  const aborting = scripted("a", () => {
    controller.abort();
    return {};
  });
  const aborted = call(new FallbackProvider([aborting, backup]), { signal: controller.signal });
  await expect(aborted).rejects.toMatchObject({ code: "aborted" });
  expect(backup.requests).toEqual([]);
});

it("drops the calls of an answer that broke off", async () => {
  async function* stream() {
    yield { type: "tool_call", call: { id: "1", name: "lookup", arguments: "{}" } };
  }
  const provider = new FallbackProvider([{ name: "own", model: "a", stream }, scripted("b", {})]);
  expect(await call(provider)).toMatchObject({ text: "OK.", calls: [] });
});

it("tries a failed provider last until its cooldown is over", async () => {
  vi.useFakeTimers();
  const provider = new FallbackProvider([scripted("a", DOWN, {}), scripted("b", {}, {}, {})], { cooldownMs: 1000 });
  const models = [];
  for (const wait of [0, 999, 1]) {
    vi.advanceTimersByTime(wait);
    models.push((await call(provider)).finish.model);
  }
  expect(models).toEqual(["b", "b", "a"]);
});

it.each([[[]], [[{}]], [undefined]])("refuses %j as its list", (list) => {
  expect(() => new FallbackProvider(list)).toThrow(DefinitionError);
});

describe.each(MODES)("across vendors, by %s", (mode) => {
  async function chain(...scripts) {
    const vendors = [ANTHROPIC, GEMINI, OPENAI];
    const served = await Promise.all(
      scripts.map((replies, index) => serve(vendors[index], replies, { maxRetries: 0 })),
    );
    const { options, runs } = coverage();
    const agent = new Agent({ ...options, provider: new FallbackProvider(served.map(({ provider }) => provider)) });
    return { agent, runs, counts: () => served.map(({ server }) => server.requests.length) };
  }

  it("changes vendor twice within a tool loop, and runs each call once", async () => {
    const second = { calls: [{ name: "lookup", arguments: { postcode: "N2" } }] };
    const { agent, runs, counts } = await chain(
      [{ calls: [LOOKUP_CALL] }, { status: 529 }],
      [second, { status: 429 }],
      [COVERED],
    );
    expect((await send(agent, ASK_COVERAGE, mode)).message).toContain("Z-42");
    expect(runs).toEqual([{ postcode: "N1" }, { postcode: "N2" }]);
    expect(counts()).toEqual([2, 2, 1]);
  });

  it("goes back to the first provider in the next turn", async () => {
    const { agent, counts } = await chain([{ status: 500 }, COVERED], [COVERED, COVERED]);
    for (const sessionId of ["s", "t"]) await send(agent, { ...ASK_COVERAGE, sessionId }, mode);
    expect(counts()).toEqual([2, 1]);
  });

  it("has the next provider answer when the first breaks off before its message", async () => {
    const { agent, counts } = await chain([{ text: COVERED.text.slice(0, 30), fault: "close" }], [COVERED]);
    expect((await send(agent, ASK_COVERAGE, mode)).message).toBe("Plan Z-42 covers it. Your name?");
    expect(counts()).toEqual([1, 1]);
  });

  it("never repeats words that the user has seen", async () => {
    const { agent } = await chain([{ text: COVERED.text.slice(0, -12), fault: "close" }], [COVERED]);
    const { message, stoppedReason } = await send(agent, ASK_COVERAGE, mode);
    expect(message.match(/Z-42/g)).toHaveLength(1);
    expect(stoppedReason).toBe(mode === "respond" ? "needs_input" : "llm_error");
  });
});

it("runs the example", { timeout: 120_000 }, async () => {
  const { stdout } = await promisify(execFile)(process.execPath, ["--import", "tsx", "examples/model-fallback.ts"]);
  expect(stdout).toMatch(/answered by backup[\s\S]*Plaza, 2 guests[\s\S]*answered by rules/);
});
