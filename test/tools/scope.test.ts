import { describe, expect, it } from "vitest";
import { bot, hotel, MODES, object, STAY, text } from "../support/bot.js";
import { calling, offeredIn, resultsOf, spy } from "./support.js";

describe.each(MODES)("where a tool may run, through %s", (mode) => {
  function shop() {
    const [hours, stock, pay, track] = ["hours", "stock", "pay", "track"].map((id) => spy(id));
    const routes = [
      {
        id: "buy",
        tools: [stock],
        steps: [
          { id: "item", collect: ["item"] },
          { id: "card", collect: ["card"], tools: [pay] },
        ],
      },
      { id: "status", tools: [track], steps: [{ id: "order", collect: ["order"] }] },
    ];
    return {
      pay,
      track,
      ...bot({ schema: object({ item: text, card: text, order: text }), tools: [hours], routes }, mode),
    };
  }

  it("refuses the tools of another route or step, though the list stays the same", async () => {
    const { say, pay, track } = shop();
    const first = await say("I want to buy", { route: "buy" });
    const second = await say("Hm", calling("hours", "stock", "pay", "track"));
    expect(second.toolCalls.map(({ isError }) => isError)).toEqual([false, false, true, true]);
    expect([pay.runs, track.runs]).toEqual([[], []]);
    await say("A lamp", { values: { item: "lamp" } });
    const last = await say("Charge it", calling("pay"));
    expect(pay.runs).toHaveLength(1);
    expect(last.requests[0].tools).toEqual(first.requests[0].tools);
  });

  it("lets the model use a route's tool in the turn that enters the route", async () => {
    const { say, track } = shop();
    const blind = { route: "status", message: "I cannot look." };
    const turn = await say("Where is it?", calling("track"), blind, calling("track"), {
      message: "On its way. Which order?",
    });
    expect(track.runs).toHaveLength(1);
    expect(turn.message).toBe("On its way. Which order?");
  });

  function booking(step, tools) {
    const { options } = hotel();
    Object.assign(options.routes[0].steps[3], step);
    return bot({ ...options, tools }, mode);
  }

  it("keeps a step's side effect out of the model's reach", async () => {
    const reserve = spy("reserve", { parameters: object({ hotel: text }), handler: () => ({ code: "R-9", noise: 1 }) });
    const { say } = booking({ run: "reserve" }, [reserve]);
    const first = await say("Just book the Plaza", calling(["reserve", { hotel: "Plaza" }]), { values: STAY });
    expect(offeredIn(first.requests[0])).toEqual([]);
    expect(resultsOf(first)[0]).toContain('no tool "reserve"');
    expect(reserve.runs).toEqual([]);
    const second = await say("yes", { act: "yes" });
    expect(reserve.runs).toEqual([{ args: { hotel: "Plaza" }, key: expect.any(String) }]);
    expect(second.session.data).toEqual({ ...STAY, code: "R-9" });
  });

  it.each([
    ["throws", { handler: () => Promise.reject(new Error("Full")) }, "Full"],
    ["reports a failure", { handler: () => ({ ok: false, reason: "Full" }) }, "Full"],
    ["lacks a capability", { capabilities: ["money"] }, "money"],
    ["lacks an argument", { parameters: object({ code: text }, { required: ["code"] }) }, "code"],
  ])("fails the step when its tool %s", async (_, options, cause) => {
    const { say } = booking({ run: spy("reserve", options) });
    await say("The Plaza", { values: STAY });
    const turn = await say("yes", { act: "yes" });
    expect(turn).toMatchObject({ stoppedReason: "run_error", error: { message: expect.stringContaining(cause) } });
    expect(turn.message).not.toContain("Booked");
  });

  it("runs tools as prepare and finalize, once, with arguments from the data", async () => {
    const rate = spy("rate", { parameters: object({ city: text }), handler: () => ({ price: 90 }) });
    const audit = spy("audit", { parameters: object({ name: text, price: { type: "number" } }) });
    const steps = [
      { id: "city", collect: ["city"] },
      {
        id: "name",
        requires: ["city"],
        collect: ["name"],
        prepare: "rate",
        finalize: audit,
        reply: "{{data.price}}. Name?",
      },
    ];
    const schema = object({ city: text, name: text, price: { type: "number" } });
    const { say } = bot({ schema, tools: [rate], routes: [{ id: "trip", steps }] }, mode);
    expect((await say("To Oslo", { values: { city: "Oslo" } })).message).toBe("90. Name?");
    expect(audit.runs).toEqual([]);
    await say("I am Ann", { values: { name: "Ann" } });
    expect(rate.runs.map(({ args }) => args)).toEqual([{ city: "Oslo" }]);
    expect(audit.runs.map(({ args }) => args)).toEqual([{ name: "Ann", price: 90 }]);
  });

  it("refuses a hook whose tool needs approval", () => {
    expect(() => booking({ run: spy("reserve", { approval: true }) })).toThrow("Put a `confirm` step before it");
  });

  it("does not run one source's tool under the name of another's", async () => {
    const [shown, hidden] = [spy("find"), spy("find")];
    const route = (id, tool) => ({
      id,
      tools: [{ listTools: async () => ({ tools: [tool] }) }],
      steps: [{ collect: ["item"] }],
    });
    const { say } = bot({ schema: object({ item: text }), routes: [route("a", shown), route("b", hidden)] }, mode);
    await say("The second", { route: "b" });
    expect((await say("Find it", calling("find"))).toolCalls[0].isError).toBe(true);
    expect([shown.runs, hidden.runs]).toEqual([[], []]);
  });
});
