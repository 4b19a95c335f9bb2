import { describe, expect, test } from "vitest";
import { Agent, DefinitionError, END_ROUTE, Route } from "wayform";
import { z } from "zod";
import { bot, object, text } from "../support/bot.js";

const schema = object({ name: text, age: { type: "integer", minimum: 0 }, kind: text, plate: text });
const withSteps = (...steps) => ({ routes: [{ id: "r", steps }] });

describe("a wrong definition throws when it is declared", () => {
  test.each([
    [
      "unknown collect",
      withSteps({ id: "a", collect: ["nmae"] }),
      /Route "r", step "a": unknown field "nmae". Did you mean "name"/,
    ],
    ["unknown requires", withSteps({ id: "a", requires: ["zzzzzz"] }), /step "a".*Add it to the agent's schema/],
    ["unknown target", withSteps({ id: "a", next: "nowhere" }), /step "a": unknown target "nowhere"/],
    ["unknown branch", withSteps({ id: "a", next: [{ when: "x", to: "nowhere" }] }), /unknown target "nowhere"/],
    ["unknown onError", withSteps({ id: "a", run: () => {}, onError: "nowhere" }), /unknown target "nowhere"/],
    [
      "unknown exit",
      withSteps({ id: "a", collect: ["age"], maxAttempts: 2, onMaxAttempts: "x" }),
      /unknown target "x"/,
    ],
    ["unknown tool", withSteps({ id: "a", run: "pay" }), /step "a", `run`: unknown tool "pay"/],
    ["duplicate step", withSteps({ id: "a" }, { id: "a" }), /step "a": duplicate id/],
    ["duplicate route", { routes: [{ id: "r" }, { id: "r" }] }, /Route "r": duplicate id/],
    ["broken template", withSteps({ id: "a", reply: "{{#if data.name}}" }), /step "a": `reply` is not a valid/],
    ["unknown helper", withSteps({ id: "a", prompt: "{{shout data.name}}" }), /`prompt` is not a valid/],
    ["endless loop", withSteps({ id: "a", reply: "x" }, { id: "b", next: "a" }), /"a", "b" never waits/],
    ["misspelt option", withSteps({ id: "a", colect: ["name"] }), /Did you mean "collect"/],
    ["collect as a string", withSteps({ id: "a", collect: "name" }), /`collect` must be an array/],
    ["unknown onComplete", { routes: [{ id: "r", onComplete: "other" }] }, /Route "r", `onComplete`: unknown route/],
    ["unknown requiredFields", { routes: [{ id: "r", requiredFields: ["zzzzzz"] }] }, /Route "r": unknown field/],
    ["invalid initialData", { initialData: { age: -1 } }, /`initialData.age` must be >= 0/],
    ["unknown remember", { remember: ["zzzzzz"] }, /`remember`: unknown field/],
    ["unknown fields entry", { fields: { zzzzzz: {} } }, /`fields`: unknown field/],
    ["unknown phrase", { wording: { canceled: "x" } }, /Did you mean "cancelled"/],
    ["bad schema", { schema: object({ a: { type: "text" } }) }, /Field "a": not a usable schema/],
    ["bad pattern", { schema: object({ a: { type: "string", pattern: "(" } }) }, /Field "a": not a usable schema/],
    ["reserved name", { schema: object({ constructor: text }) }, /"constructor" cannot be a name/],
    ["bad zone", { timeZone: "Mars/Olympus" }, /not a time zone/],
    ["bad limit", { limits: { maxToolRounds: 0 } }, /limits.maxToolRounds/],
  ])("%s", (_, options, message) => {
    const declare = () => new Agent({ name: "Test", schema, ...options });
    expect(declare).toThrow(DefinitionError);
    expect(declare).toThrow(message);
  });

  test("a step that is added fluently is checked too", () => {
    const route = new Agent({ name: "Test", schema }).createRoute({ title: "Sign up" });
    expect(() => route.initialStep.nextStep({ id: "a", collect: ["nmae"] })).toThrow(/Route "sign_up", step "a"/);
  });
});

describe("the fluent form", () => {
  const build = (route) => {
    const arms = route.initialStep.branch([
      { when: ({ data }) => data.kind === "car", to: { id: "plate", collect: ["plate"] } },
      { to: { id: "age", collect: ["age"] } },
    ]);
    arms.plate.nextStep({ id: "name", collect: ["name"] }).endRoute({ id: "bye", reply: "Bye." });
    arms.age.nextStep({ id: "note", reply: "Noted." }).nextStep("name");
    return route;
  };
  const start = { id: "claim", initialStep: { id: "kind", collect: ["kind"] } };

  test("reads back as a graph", () => {
    const route = build(new Route(start));
    const edges = route.getAllSteps().map((step) => [step.id, step.getTransitions().map(({ id }) => id)]);
    expect(Object.fromEntries(edges)).toEqual({
      kind: ["plate", "age"],
      plate: ["name"],
      age: ["note"],
      note: ["name"],
      name: ["bye"],
      bye: [],
    });
    expect(route.getStep("bye").branches).toEqual([{ to: END_ROUTE }]);
  });

  test("takes a join to an earlier step for no loop", async () => {
    const { agent, say } = bot({ schema });
    build(agent.createRoute(start));
    const result = await say("all", { values: { kind: "bike", age: 30, name: "Ana" } });
    expect(result).toMatchObject({ message: "Noted. Bye.", stoppedReason: "end_route", isRouteComplete: true });
    expect(result.executedSteps.map(({ id }) => id)).toEqual(["kind", "age", "note", "name", "bye"]);
  });
});

describe("schemas", () => {
  test("a Zod object validates, refinements included", async () => {
    const { say } = bot({
      schema: z.object({
        name: z.string().refine((name) => name !== "root", "That name is taken."),
        address: z.object({ city: z.string(), zip: z.string().length(4) }).nullable(),
      }),
      ...withSteps({ id: "a", collect: ["name", "address"], reply: "Who and where?" }),
    });
    const first = await say("x", { values: { name: "root", address: { city: "Oslo" } } });
    expect(first.message).toBe("That name is taken. Who and where?");
    expect(first.session.data).toEqual({ address: { city: "Oslo" } });
    const second = await say("x", { values: { name: "Ana", address: { zip: "0150" } } });
    expect(second.isRouteComplete).toBe(true);
  });

  test("a Zod refinement refuses a part before the object is whole", async () => {
    const address = z.object({ city: z.string().refine((city) => city !== "Atlantis"), zip: z.string() });
    const { say } = bot({ schema: z.object({ address }), ...withSteps({ id: "a", collect: ["address"] }) });
    expect((await say("x", { values: { address: { city: "Atlantis" } } })).session.data).toEqual({});
  });

  test("references are followed", async () => {
    const { say } = bot({
      schema: object({ size: { $ref: "#/$defs/size" } }, { $defs: { size: { enum: ["S", "M"] } } }),
      ...withSteps({ id: "a", collect: ["size"] }),
    });
    expect(await say("x", { values: { size: "XL" } })).toMatchObject({
      stoppedReason: "validation_error",
      asking: { choices: ["S", "M"] },
    });
    expect((await say("that one", { values: { size: "m" } })).session.data).toEqual({ size: "M" });
  });
});
