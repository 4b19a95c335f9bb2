import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { Agent, OpenAICompatibleProvider } from "wayform";
import { hotel, NOW, send } from "../support/bot.js";
import { findProgram, lacks } from "../support/outside-program.js";
import { call, formOf, LOOKUP } from "./calls.js";
import { startLlamaServer } from "./llama-server.js";

describe.skipIf(lacks(findProgram("llama-server"), "llama-server"))("a real llama-server", { timeout: 120_000 }, () => {
  let server: Awaited<ReturnType<typeof startLlamaServer>>;
  beforeAll(async () => {
    server = await startLlamaServer();
  });
  afterAll(() => server?.stop());
  const provider = (options = {}) =>
    new OpenAICompatibleProvider({ baseURL: server.baseURL, model: server.model, maxRetries: 0, ...options });
  const only = (value) => ({ type: "object", properties: { say: { const: value } }, required: ["say"] });

  it("streams the one answer that a schema allows, a byte per token", async () => {
    const { text, events, finish } = await call(provider(), { schema: only("山田さん 🎉") });
    expect(JSON.parse(text)).toEqual({ say: "山田さん 🎉" });
    expect(events.length).toBeGreaterThan(5);
    expect(finish.usage.output).toBeGreaterThanOrEqual(Buffer.byteLength(text));
  });

  it("holds a conversation, in which the model's nonsense is never stored or shown as JSON", async () => {
    const { options, bookings } = hotel();
    const agent = new Agent({ name: "Concierge", now: () => NOW, provider: provider(), ...options });
    const results = [];
    for (const message of ["Hello, I need a room", "What is there nearby?", "The Plaza sounds nice to me"]) {
      results.push(await send(agent, { sessionId: "s", message }, "respondStream"));
    }
    for (const { stoppedReason, error, message, usage, session } of results) {
      expect(stoppedReason, error?.message).not.toBe("llm_error");
      expect(message).toMatch(/\S/);
      expect(message).not.toContain('"heard"');
      expect(usage.calls).toBeGreaterThan(0);
      expect([undefined, "Grand", "Plaza"]).toContain(session.data.hotel);
    }
    expect(results.at(-1).usage.cached).toBeGreaterThan(1000);
    expect(await agent.sessions.history("s")).toHaveLength(6);
    expect(bookings).toEqual([]);
  });

  it("compiles the schema of a form of 60 fields", async () => {
    const agent = new Agent({ name: "Clerk", provider: provider(), ...formOf(60).options });
    const result = await agent.respond({ message: "Here are my details" });
    expect(result.stoppedReason, result.error?.message).not.toBe("llm_error");
    expect(result.usage.output).toBeGreaterThan(0);
  });

  it("takes another model's tool exchange, and gets a bound answer where the model wrote prose", async () => {
    const messages = [
      { role: "user", content: "Is N1 covered?" },
      { role: "assistant", content: "", toolCalls: [{ id: "a.b:0", name: "lookup", arguments: "{broken" }] },
      { role: "tool", toolCallId: "a.b:0", name: "lookup", content: "not JSON", isError: true },
      { role: "user", content: "Answer now." },
    ];
    const { text } = await call(provider(), { messages, tools: [LOOKUP], toolChoice: "none", schema: only("no") });
    expect(JSON.parse(text)).toEqual({ say: "no" });
  });

  it("reports a cut-off answer, and a prompt past the context size", async () => {
    const cut = call(provider({ maxOutputTokens: 4 }), { schema: only("a long answer") });
    await expect(cut).rejects.toMatchObject({ reason: "cut_off", usage: { output: 4 } });
    const long = call(provider(), { system: "x".repeat(20_000) });
    await expect(long).rejects.toMatchObject({ reason: "bad_request", message: expect.stringMatching(/context/) });
  });
});
