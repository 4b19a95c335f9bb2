import { describe, expect, test } from "vitest";
import { END_ROUTE } from "wayform";
import { bot, hotel, MODES, messagesOf, object, STAY, text } from "../support/bot.js";

const schema = object({
  a: text,
  b: text,
  c: text,
  more: { type: "boolean" },
  items: { type: "array", items: text },
  code: text,
});
const route = (steps, more = {}, agent = {}) => ({ schema, routes: [{ id: "r", steps, ...more }], ...agent });
const ask = (id, more = {}) => ({ id, collect: [id], ...more });
const passed = (result) => result.executedSteps.map(({ id }) => id);
const boom = () => {
  throw new Error("secret detail");
};

describe.each(MODES)("the flow, by %s", (mode) => {
  test("hooks run once each, in order, and finalize only for a completed step", async () => {
    const log = [];
    const hooks = (id) => ({ prepare: () => log.push(`prepare ${id}`), finalize: () => log.push(`finalize ${id}`) });
    const { say } = bot(
      route([
        ask("a", hooks("a")),
        { id: "go", run: () => void log.push("run"), ...hooks("go") },
        ask("b", hooks("b")),
      ]),
      mode,
    );
    await say("hello");
    await say("hmm");
    expect(log).toEqual(["prepare a"]);
    expect(passed(await say("x", { values: { a: "1" } }))).toEqual(["a", "go"]);
    await say("no, y", { values: { a: "2" } });
    expect(log).toEqual(["prepare a", "finalize a", "prepare go", "run", "finalize go", "prepare b"]);
  });

  test("a step stays open only for the fields that something requires", async () => {
    const steps = [{ id: "both", collect: ["a", "b"] }, ask("c")];
    const given = { values: { a: "1" } };
    expect((await bot(route(steps), mode).say("x", given)).asking.stepId).toBe("c");
    for (const options of [
      route(steps, { requiredFields: ["b"] }),
      route([steps[0], ask("c", { requires: ["b"] })]),
      { ...route(steps), schema: { ...schema, required: ["b"] } },
    ]) {
      expect((await bot(options, mode).say("x", given)).asking).toEqual({ stepId: "both", fields: ["b"] });
    }
  });

  test("a missing requirement goes back to its step, even a skipped one, or else names the field", async () => {
    const { say } = bot(
      route([ask("a", { skipIf: () => true }), { id: "use", requires: ["a"], reply: "Used." }]),
      mode,
    );
    expect((await say("hello")).asking).toEqual({ stepId: "a", fields: ["a"] });
    expect((await say("x", { values: { a: "1" } })).message).toBe("Used.");
    const stuck = await bot(route([{ id: "use", requires: ["code"] }]), mode).say("hello");
    expect(stuck).toMatchObject({
      stoppedReason: "prepare_error",
      error: { stepId: "use", message: expect.stringContaining('"code"') },
    });
  });

  test("a route that only lists its fields asks for them", async () => {
    const { say } = bot({ schema, routes: [{ id: "r", requiredFields: ["a", "b"] }] }, mode);
    expect((await say("x", { values: { a: "1" } })).asking.fields).toEqual(["b"]);
    expect((await say("y", { values: { b: "2" } })).isRouteComplete).toBe(true);
  });

  test("a branch on a run's result is decided after the run", async () => {
    const steps = [
      {
        id: "look",
        run: () => ({ code: "vip" }),
        next: [{ when: ({ data }) => data.code.startsWith("vip"), to: "vip" }],
      },
      { id: "plain", reply: "Plain.", next: END_ROUTE },
      { id: "vip", reply: "Welcome." },
    ];
    expect((await bot(route(steps), mode).say({})).message).toBe("Welcome.");
  });

  test("a guarded early exit falls through when its guard is false", async () => {
    const steps = [
      ask("a"),
      { id: "no", when: ({ data }) => data.a === "child", reply: "Sorry.", next: END_ROUTE },
      ask("b"),
    ];
    expect((await bot(route(steps), mode).say("x", { values: { a: "child" } })).stoppedReason).toBe("end_route");
    expect((await bot(route(steps), mode).say("x", { values: { a: "adult" } })).asking.stepId).toBe("b");
  });

  test("a throwing when neither skips a confirmation nor runs anything; a throwing skipIf is false", async () => {
    const ran = [];
    const { say } = bot(
      route([
        ask("a", { skipIf: boom }),
        { id: "check", confirm: true, when: boom },
        { id: "go", run: () => void ran.push(1) },
      ]),
      mode,
    );
    expect(await say("hello")).toMatchObject({ stoppedReason: "needs_input", asking: { stepId: "a" } });
    const result = await say("x", { values: { a: "1" } }, new Error("the model is down too"));
    expect(result).toMatchObject({ stoppedReason: "prepare_error", error: { type: "prepare_hook", stepId: "check" } });
    expect(result.message).toBe("Sorry, something went wrong and I could not finish that. Shall I try again?");
    expect(ran).toEqual([]);
  });

  test("a sentence is judged in the one call, kept for the visit, and turns the shortcut off until then", async () => {
    const options = route([ask("more"), ask("a", { when: "The user is in a hurry" }), ask("b")]);
    const { say } = bot(options, mode);
    expect((await say("hello")).requests[0].system).toContain("c1: The user is in a hurry");
    const judged = await say("yes", { values: { more: true }, conditions: { "The user is in a hurry": true } });
    expect(judged).toMatchObject({ asking: { stepId: "a" }, usage: { calls: 1 } });
    expect((await say("hmm", { conditions: { "The user is in a hurry": false } })).asking.stepId).toBe("a");
  });

  test("a loop asks again and runs under a new key", async () => {
    const keys = [];
    const add = ({ data, idempotencyKey }) => {
      keys.push(idempotencyKey);
      return { items: [...(data.items ?? []), data.a] };
    };
    const { say } = bot(
      route([
        ask("a"),
        { id: "add", requires: ["a"], run: add },
        ask("more", { next: [{ when: ({ data }) => data.more, to: "a" }] }),
      ]),
      mode,
    );
    await say("tea", { values: { a: "tea" } });
    expect((await say("yes")).asking.stepId).toBe("a");
    await say("jam", { values: { a: "jam" } });
    const third = await say("yes, bread", { values: { more: true, a: "bread" } });
    expect(third).toMatchObject({ stoppedReason: "needs_input", asking: { stepId: "more" } });
    expect((await say("no")).session.data.items).toEqual(["tea", "jam", "bread"]);
    expect(new Set(keys).size).toBe(3);
  });

  test("a value that comes with the wish for more is the next visit's, and without it a correction", async () => {
    const finalize = (_c, data, turn) => turn.updateData({ items: [...(data.items ?? []), data.a] });
    const { say } = bot(
      route([ask("a", { finalize }), ask("more", { next: [{ when: ({ data }) => data.more, to: "a" }] })]),
      mode,
    );
    await say("tea", { values: { a: "tea" } });
    await say("yes, eggs", { values: { more: true, a: "eggs" } });
    expect((await say("no, and make that jam", { values: { more: false, a: "jam" } })).session.data.items).toEqual([
      "tea",
      "jam",
    ]);
  });

  test("a route's initial data outranks the agent's", async () => {
    const { say } = bot(
      route([ask("b")], { initialData: { a: "route" } }, { initialData: { a: "agent", c: "agent" } }),
      mode,
    );
    expect((await say({})).session.data).toEqual({ a: "route", c: "agent" });
  });

  test("wait stops until the user writes, and maxStepsPerBatch at its cap", async () => {
    const tell = (id, more) => ({ id, reply: `${id}.`, ...more });
    const waiting = bot(route([tell("one", { wait: true }), tell("two")]), mode);
    expect(await waiting.say("hello")).toMatchObject({ message: "one.", stoppedReason: "needs_input" });
    expect(await waiting.say("ok")).toMatchObject({ message: "two.", stoppedReason: "route_complete" });
    const capped = bot(route([tell("one"), tell("two"), tell("three")], {}, { maxStepsPerBatch: 2 }), mode);
    expect(await capped.say("hello")).toMatchObject({ message: "one. two.", stoppedReason: "max_steps_reached" });
    expect((await capped.say("ok")).message).toBe("three.");
  });

  test("onComplete goes on with another route, and a circle of them is stopped", async () => {
    const routes = [
      { id: "one", steps: [ask("a")], onComplete: () => "two" },
      { id: "two", steps: [ask("b", { reply: "B?" })] },
    ];
    const result = await bot({ schema, routes }, mode).say("x", { route: "one", values: { a: "1" } });
    expect(result).toMatchObject({
      message: "B?",
      isRouteComplete: true,
      session: { currentRoute: { id: "two" }, data: { a: "1" } },
    });
    const circle = [
      { id: "one", onComplete: "two" },
      { id: "two", onComplete: "one" },
    ];
    expect((await bot({ schema, routes: circle }, mode).say("x", { route: "one" })).error.message).toContain(
      "one, two",
    );
  });

  test("a route that starts again forgets its last run, except what is remembered", async () => {
    const { options } = hotel();
    options.routes[0].initialData = { guests: 1 };
    const { say } = bot({ ...options, remember: ["hotel"] }, mode);
    await say("x", { values: STAY });
    await say("yes");
    expect(await say("thanks", { message: "Welcome!" })).toMatchObject({
      message: "Welcome!",
      stoppedReason: "no_route",
      session: { data: { code: "R-1" } },
    });
    const again = await say("another", { route: "book", values: { date: "2027-02-01" } });
    expect(again.session.data).toEqual({ hotel: "Plaza", guests: 1, date: "2027-02-01" });
    expect(again.asking.stepId).toBe("check");
  });

  test("a route's own conditions outrank the model's choice", async () => {
    const routes = [
      { id: "admin", when: ["Wants admin", ({ context }) => context.isAdmin], steps: [ask("a")] },
      { id: "other" },
    ];
    const { say } = bot({ schema, routes }, mode);
    expect(await say("admin", { route: "admin", message: "UNSEEN" })).toMatchObject({
      stoppedReason: "no_route",
      message: "(worded)",
    });
    expect((await say({ message: "admin", context: { isAdmin: true } }, { route: "admin" })).asking.stepId).toBe("a");
  });

  test("weak evidence flips no route, and full fields skip no later step", async () => {
    const routes = [
      {
        id: "quote",
        steps: [
          { id: "what", collect: ["a", "b"] },
          { id: "notice", reply: "Prices may vary." },
          { id: "check", confirm: true },
        ],
      },
      { id: "call", title: "Book a call", steps: [ask("c")] },
    ];
    const { say } = bot({ schema, routes }, mode);
    await say("a quote", { route: "quote" });
    const result = await say("A desk, 300. I'm out on calls all day", {
      route: "call",
      values: { a: "desk", b: "300" },
    });
    expect(result).toMatchObject({
      session: { currentRoute: { id: "quote" } },
      asking: { stepId: "check" },
      isRouteComplete: false,
    });
    expect(result.message).toMatch(/^Prices may vary/);
  });

  test("context updates stay in their session and reach the hooks", async () => {
    const updates = [];
    const steps = [
      { id: "set", prepare: (_c, _d, turn) => turn.updateContext({ tier: "gold" }) },
      ask("a", { reply: "{{context.tier}} {{context.who}} {{context.n}}" }),
    ];
    const hooks = {
      beforeRespond: () => ({ n: 1 }),
      onContextUpdate: (now, before) => updates.push([now.tier, before.tier]),
    };
    const { say } = bot(route(steps, {}, { hooks, contextProvider: ({ sessionId }) => ({ who: sessionId }) }), mode);
    await say({});
    expect((await say({})).message).toBe("gold s 1");
    await say({ sessionId: "t" });
    expect(updates).toEqual([
      ["gold", undefined],
      ["gold", undefined],
    ]);
  });

  test("guidance reaches the model, and a guideline only while its function holds", async () => {
    const guidelines = [
      { condition: "They are angry", action: "Apologise" },
      { condition: async ({ context }) => context.vip, action: "Offer tea" },
    ];
    const terms = [{ name: "ADR", description: "Daily rate", synonyms: ["rate"] }];
    const { say } = bot(
      route(
        [ask("a")],
        { prohibitions: ["Haggle"] },
        { guidelines, terms, goal: "Fill rooms", knowledgeBase: { wifi: "free" } },
      ),
      mode,
    );
    const [plain] = (await say("hello")).requests;
    for (const part of ["They are angry", "Apologise", "Daily rate", "Never: Haggle", "Fill rooms", '"wifi":"free"'])
      expect(plain.system).toContain(part);
    expect(plain.system + messagesOf(plain)).not.toContain("Offer tea");
    expect(messagesOf((await say({ message: "hello", context: { vip: true } })).requests[0])).toContain("Offer tea");
  });
});
