import { describe, expect, test } from "vitest";
import { END_ROUTE } from "wayform";
import { bot, MODES, object, text } from "../support/bot.js";

const number = { type: "number" };
const schema = object({ amount: number, price: number, kind: text, fraud: { type: "boolean" }, to: text });
const ask = (id, more = {}) => ({ id, collect: [id], ...more });
const CHECK = { id: "check", confirm: true };

describe.each(MODES)("a side effect acts only on what the user agreed to, by %s", (mode) => {
  /** `stepsWith` is given the paying step. */
  function payments(stepsWith, options = {}) {
    const paid = [];
    const pay = {
      id: "pay",
      requires: ["amount"],
      run: ({ data }) => void paid.push(data.price ?? data.amount),
      reply: "Paid.",
    };
    const { route, others = [], ...rest } = options;
    return {
      paid,
      ...bot({ schema, routes: [{ id: "r", steps: stepsWith(pay), ...route }, ...others], ...rest }, mode),
    };
  }
  const FORTY = { route: "r", values: { amount: 40 } };
  const confirmed = (options) => payments((pay) => [ask("amount"), CHECK, pay], options);

  test("a repeated read-back shows today's values", async () => {
    const { agent, say } = confirmed();
    await say("forty", FORTY);
    await agent.sessions.update("s", { amount: 400 });
    expect((await say("come again?", { act: "repeat" })).message).toContain("amount: 400");
  });

  test("a yes that is resent late confirms nothing newer", async () => {
    const { say, paid } = confirmed();
    await say("forty", FORTY);
    const late = { message: "fine by me, friend", messageId: "m" };
    await say(late, new Error("down"));
    await say("make it 400", { values: { amount: 400 } });
    expect((await say(late, { act: "yes" })).message).toContain("amount: 400");
    expect(paid).toEqual([]);
  });

  test("a yes after a message that went unread gets a new read-back", async () => {
    const { say, paid } = confirmed();
    await say("forty", FORTY);
    await say("no wait, make it 4", new Error("down"));
    expect([(await say("yes")).asking?.stepId, paid]).toEqual(["check", []]);
  });

  test("a no at the cap on steps takes the yes back", async () => {
    const { say, paid } = confirmed({ maxStepsPerBatch: 1 });
    await say("forty", FORTY);
    expect((await say("yes")).stoppedReason).toBe("max_steps_reached");
    await say("no, don't", { act: "no" });
    expect(paid).toEqual([]);
  });

  test("what finalize derived is worked out again after a correction", async () => {
    const finalize = (_c, data, turn) => turn.updateData({ price: data.amount * 10 });
    const { say, paid } = payments((pay) => [ask("amount", { finalize }), CHECK, pay]);
    await say("forty", FORTY);
    await say("five instead", { values: { amount: 5 } });
    await say("yes");
    expect(paid).toEqual([50]);
  });

  test("a hook's change decides its own step and the branch behind it again", async () => {
    const flag = (_c, _d, turn) => turn.updateData({ fraud: true });
    const flagged = payments((pay) => [ask("amount"), { ...pay, prepare: flag, skipIf: ({ data }) => data.fraud }]);
    await flagged.say("forty", FORTY);
    const rewrite = { id: "sort", finalize: (_c, _d, turn) => turn.updateData({ kind: "b" }) };
    const kind = ask("kind", { next: [{ when: ({ data }) => data.kind === "b", to: END_ROUTE }] });
    const moved = payments((pay) => [ask("amount"), kind, rewrite, pay]);
    await moved.say("forty", { values: { amount: 40, kind: "a" } });
    expect([flagged.paid, moved.paid]).toEqual([[], []]);
  });

  test("a refused change to a locked value holds the next run until a yes", async () => {
    const { say, paid } = payments((pay) => [
      ask("amount"),
      { id: "hold", requires: ["amount"], run: () => {} },
      ask("to"),
      pay,
    ]);
    await say("forty", FORTY);
    await say("to Bo, but fifty", { values: { to: "Bo", amount: 50 } });
    await say("what are your hours?", { act: "aside" });
    expect(paid).toEqual([]);
    await say("yes");
    expect(paid).toEqual([40]);
  });

  test("a value from a cancelled route starts nothing in the suspended one", async () => {
    const { say, paid } = payments((pay) => [ask("amount"), pay], {
      others: [{ id: "quote", steps: [ask("amount"), ask("to")] }],
    });
    await say("pay", { route: "r" });
    await say("first a quote for forty", { route: "quote", values: { amount: 40 } });
    await say("drop it", { act: "cancel" });
    await say("what are your hours?", { act: "aside" });
    expect(paid).toEqual([]);
  });

  test("going back after a failure does not repeat what succeeded", async () => {
    let tries = 0;
    const mail = {
      id: "mail",
      onError: "check",
      run: () => (tries++ === 0 ? Promise.reject(new Error("x")) : undefined),
    };
    const { say, paid } = payments((pay) => [ask("amount"), CHECK, pay, mail]);
    await say("forty", FORTY);
    await say("yes");
    expect([(await say("yes")).isRouteComplete, paid, tries]).toEqual([true, [40], 2]);
  });

  test("a required field that no step collects is asked before the run", async () => {
    const { say, paid } = payments((pay) => [ask("amount"), pay], { route: { requiredFields: ["to"] } });
    expect([(await say("forty", FORTY)).asking.fields, paid]).toEqual([["to"], []]);
  });
});
