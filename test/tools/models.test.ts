import { describe, expect, it } from "vitest";
import { ProviderError } from "wayform";
import { ScriptedProvider } from "wayform/testing";
import { bot, MODES, messagesOf, object, text } from "../support/bot.js";
import { calling, eventsOf, spy } from "./support.js";

/** A model that says its own name and reports a fixed usage. */
function metered(model, answers = () => ({ message: model })) {
  const scripted = new ScriptedProvider(answers, { model });
  async function* stream(request) {
    for await (const event of scripted.stream(request)) {
      yield { ...event, usage: { input: 1000, cached: 400, output: 100, reasoning: 30 } };
    }
  }
  return { name: "metered", model, stream, requests: scripted.requests };
}

describe.each(MODES)("models, events and usage, through %s", (mode) => {
  it("takes the step's model, else the route's, else the agent's, each with its effort", async () => {
    const fast = metered("fast", () => ({ route: "r", message: "fast" }));
    const mid = metered("mid", () => ({ values: { a: "x" }, message: "mid" }));
    const smart = metered("smart");
    const steps = [
      { id: "a", collect: ["a"] },
      { id: "b", collect: ["b"], model: "smart" },
    ];
    const routes = [
      { id: "r", model: "mid", steps },
      { id: "other", steps: [{ collect: ["a"] }] },
    ];
    const models = { fast, mid, smart: { provider: smart, effort: "high" } };
    const { say } = bot({ schema: object({ a: text, b: text }), routes, models, model: "fast" }, mode);
    for (const name of ["fast", "mid", "smart"]) expect((await say("Some words")).message).toBe(name);
    expect([fast, smart].map(({ requests }) => requests[0].effort)).toEqual([undefined, "high"]);
  });

  it("lets a function choose, and falls back to `provider`", async () => {
    const { say } = bot({ models: { smart: metered("smart") }, model: ({ context }) => context.model }, mode);
    expect((await say({ message: "Hi", context: { model: "smart" } })).message).toBe("smart");
    expect((await say("Hi", { message: "default" })).message).toBe("default");
    const wrong = await say({ message: "Hi", context: { model: "smrt" } });
    expect(wrong).toMatchObject({ stoppedReason: "llm_error", error: { message: expect.stringContaining('"smart"') } });
  });

  it("refuses an unknown model when it is declared", () => {
    expect(() => bot({ models: { fast: metered("fast") }, model: "fsat" })).toThrow('Did you mean "fast"');
  });

  it("sums usage and cost over tasks, rounds and wording", async () => {
    const worker = metered("small", [calling("look"), { values: { a: "x" } }]);
    const steps = [{ task: "Find it", collect: ["a"], model: "worker", tools: [spy("look")] }, { prompt: "Tell it" }];
    const options = {
      schema: object({ a: text }),
      routes: [{ id: "r", steps }],
      provider: metered("big-2027-01-31"),
      models: { worker },
    };
    const prices = { small: { input: 1, output: 2 }, big: { input: 10, cached: 1, output: 20 } };
    const { usage } = await bot({ ...options, prices }, mode).say({});
    const cost = expect.closeTo((2 * (1000 + 200) + (6000 + 400 + 2000)) / 1e6, 10);
    expect(usage).toEqual({ calls: 3, input: 3000, cached: 1200, output: 300, reasoning: 90, cost });
  });

  it("gives no cost unless every model has a price", async () => {
    for (const prices of [undefined, { other: { input: 1, output: 1 } }]) {
      expect((await bot({ provider: metered("big"), prices }, mode).say("Hi")).usage).not.toHaveProperty("cost");
    }
  });

  it("counts what a failed call cost", async () => {
    const usage = { input: 7, cached: 0, output: 5, reasoning: 0 };
    const turn = await bot({}, mode).say("Hi", new ProviderError("refusal", "No", { usage }));
    expect(turn.usage).toEqual({ ...usage, calls: 1 });
  });

  it("reports the start and the end of each stage", async () => {
    const tools = [spy("good"), spy("bad", { handler: () => ({ ok: false }) })];
    const { say, agent } = bot({ tools, retriever: { search: async () => [] } }, mode);
    const events = eventsOf(agent);
    await say("Hi", calling("good", "bad", "none"), new Error("Down"));
    expect(
      events
        .map(({ type }) => type)
        .filter((type) => /^(turn|model|tool|retrieval)_/.test(type))
        .join(" "),
    ).toBe(
      "turn_start retrieval_start retrieval_success model_start model_success " +
        "tool_start tool_success tool_start tool_error tool_error model_start model_error turn_complete",
    );
  });

  it("reports the size of each request by part", async () => {
    const { say, agent } = bot({ tools: [spy("look")] }, mode);
    const events = eventsOf(agent);
    const [request] = (await say("Hi")).requests;
    expect(events.find(({ type }) => type === "model_start").details.size).toEqual({
      system: request.system.length,
      messages: messagesOf(request).length - (request.messages.length - 1),
      schema: JSON.stringify(request.schema).length,
      tools: JSON.stringify(request.tools).length,
    });
  });
});
