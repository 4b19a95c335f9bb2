import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { ScriptedProvider } from "wayform/testing";
import { bot, MODES, messagesOf, object, text } from "../support/bot.js";
import { calling, eventsOf, latch, meeting, offeredIn, resultsOf, spy } from "./support.js";

const schema = object({
  city: text,
  name: text,
  a: text,
  b: text,
  c: text,
  d: text,
  stars: { type: "integer", maximum: 5 },
});
const task = (field, more) => ({
  id: field,
  task: `Find a value (${field.toUpperCase()})`,
  collect: [field],
  model: "worker",
  ...more,
});
const found = (field) => ({ values: { [field]: `found ${field}` } });

describe.each(MODES)("task steps, through %s", (mode) => {
  /** `work` answers the tasks' calls, and is told which field each is for and which of its calls this is. */
  function planner(steps, work = found, options = {}) {
    const counts = {};
    const worker = new ScriptedProvider((request) => {
      const field = /Task: .*\((\w+)\)/.exec(messagesOf(request))[1].toLowerCase();
      counts[field] = (counts[field] ?? 0) + 1;
      return work(field, counts[field], request);
    });
    return {
      worker,
      counts,
      ...bot({ schema, models: { worker }, routes: [{ id: "plan", steps }], ...options }, mode),
    };
  }

  it("work with their own tools in their own context, and fill only their fields", async () => {
    const [own, shared] = [spy("own", { handler: () => "a long page" }), spy("shared")];
    const steps = [
      { id: "city", collect: ["city", "name"] },
      task("a", { requires: ["city"], task: "Look into {{data.city}} (A)", tools: [own] }),
      { id: "tell", prompt: "Sum it up" },
    ];
    const work = (_, call) => (call === 1 ? calling("own", "shared") : { values: { a: "sunny", name: "Eve" } });
    const { say, worker } = planner(steps, work, { tools: [shared] });
    const turn = await say(
      "Ann, off to Oslo",
      { values: { city: "Oslo", name: "Ann" }, message: "Blind." },
      { message: "Sunny." },
    );
    expect(turn).toMatchObject({ message: "Sunny.", isRouteComplete: true });
    expect(turn.session.data).toEqual({ city: "Oslo", name: "Ann", a: "sunny" });
    expect(messagesOf(worker.requests[0])).toContain("Look into Oslo");
    expect(messagesOf(worker.requests[0])).not.toContain("Ann");
    expect([worker.requests[0], turn.requests[0]].map(offeredIn)).toEqual([["own"], ["shared"]]);
    expect(shared.runs).toEqual([]);
    expect(turn.toolTranscript.rounds).toMatchObject([{ stepId: "a" }]);
    expect(messagesOf(turn.requests[1])).not.toContain("a long page");
  });

  it("do not take their fields from the user", async () => {
    const { say } = planner([{ id: "city", collect: ["city"] }, task("a")]);
    expect((await say("A is mine", { values: { a: "mine" } })).session.data).toEqual({});
  });

  it("run side by side", async () => {
    const all = meeting(4);
    const turn = await planner(
      [..."abcd"].map((field) => task(field)),
      (field) => all().then(() => found(field)),
    ).say({});
    expect(turn.session.data).toEqual({ a: "found a", b: "found b", c: "found c", d: "found d" });
    expect(turn.executedSteps.map(({ id }) => id)).toEqual([..."abcd"]);
  });

  it("stay under the cap", async () => {
    let [running, most] = [0, 0];
    const pair = meeting(2);
    const work = async (field) => {
      most = Math.max(most, ++running);
      await Promise.all([pair(), sleep(5)]);
      running--;
      return found(field);
    };
    await planner(
      [..."abcd"].map((field) => task(field)),
      work,
      { limits: { maxConcurrentTasks: 2 } },
    ).say({});
    expect(most).toBe(2);
  });

  it("merge in step order, whichever ends first", async () => {
    const second = latch();
    const work = async (field) => {
      await (field === "a" ? second.opened.then(() => sleep(5)) : second.open());
      return { values: { name: field } };
    };
    const turn = await planner([task("a", { collect: ["name"] }), task("b", { collect: ["name"] })], work).say({});
    expect(turn.session.data).toEqual({ name: "b" });
  });

  it.each([
    ["requires", { requires: ["a"] }],
    ["a template", { task: "Use {{data.a}} (B)" }],
    ["a function", { task: ({ data }) => `Use ${data.a} (B)` }],
  ])("wait for a field that they need through %s", async (_, more) => {
    const { say, worker } = planner([task("a"), task("b", more)]);
    await say({});
    expect(messagesOf(worker.requests[1])).toContain("found a");
  });

  it("do not start a task that a condition skips", async () => {
    const { say, counts } = planner([task("a"), task("b", { skipIf: ({ data }) => data.a })]);
    await say({});
    expect(counts).toEqual({ a: 1 });
  });

  it("keep the others' results when one fails, and try only that one again", async () => {
    const work = (field, call) => (field === "a" && call === 1 ? Promise.reject(new Error("Down")) : found(field));
    const { say, counts, agent } = planner(
      [..."abc"].map((field) => task(field)),
      work,
    );
    const events = eventsOf(agent);
    const failed = await say({});
    expect(failed).toMatchObject({ stoppedReason: "run_error", error: { stepId: "a" } });
    expect(failed.session.data).toEqual({ b: "found b", c: "found c" });
    expect(
      events.filter(({ type }) => type.startsWith("task_")).map(({ type, details }) => `${type} ${details.stepId}`),
    ).toEqual(["task_start a", "task_start b", "task_start c", "task_error a", "task_success b", "task_success c"]);
    expect((await say("yes", { act: "yes" })).isRouteComplete).toBe(true);
    expect(counts).toEqual({ a: 2, b: 1, c: 1 });
  });

  it("leave the conversation to the route's model", async () => {
    const { say } = planner([task("a")], () => Promise.reject(new Error("Down")));
    expect((await say({}, { message: "No luck. Again?" })).message).toBe("No luck. Again?");
  });

  it("follow onError", async () => {
    const steps = [
      task("a", { onError: "sorry" }),
      { id: "fine", reply: "Found.", next: "END_ROUTE" },
      { id: "sorry", reply: "No luck." },
    ];
    expect((await planner(steps, () => ({})).say({})).message).toBe("No luck.");
  });

  it("do not repeat their writes when they are tried again", async () => {
    const hold = spy("hold", { handler: () => "H-1" });
    const work = (field, call) =>
      call % 2 === 1 ? calling("hold") : call === 2 ? Promise.reject(new Error("Down")) : found(field);
    const { say } = planner([task("a", { tools: [hold] })], work);
    expect((await say({})).stoppedReason).toBe("run_error");
    const turn = await say("yes", { act: "yes" });
    expect([turn.isRouteComplete, resultsOf(turn), hold.runs.length]).toEqual([true, ["H-1"], 1]);
  });

  it("do not mistake a neighbour's write for their own", async () => {
    const mail = spy("mail");
    const steps = [task("a", { tools: [mail] }), task("b", { tools: ["mail"], requires: ["a"] })];
    await planner(steps, (field, call) => (call === 1 ? calling("mail") : found(field))).say({});
    expect(new Set(mail.runs.map(({ key }) => key)).size).toBe(2);
  });

  it("are told why a result is invalid, which is never stored", async () => {
    const mended = planner([task("stars")], (_, call) => ({ values: { stars: call === 1 ? 9 : 4 } }));
    expect((await mended.say({})).session.data).toEqual({ stars: 4 });
    expect(messagesOf(mended.worker.requests[1])).toMatch(/refused.*5/);
    const turn = await planner([task("stars")], () => ({ values: { stars: 9 } })).say({});
    expect([turn.stoppedReason, turn.session.data]).toEqual(["run_error", {}]);
  });

  it.each([
    [undefined, 20],
    [3, 3],
  ])("stop at their limit of rounds (%s)", async (maxRounds, runs) => {
    const dig = spy("dig");
    const turn = await planner([task("a", { tools: [dig], maxRounds })], () => calling("dig")).say({});
    expect([dig.runs.length, turn.stoppedReason, turn.toolTranscript.limitReached]).toEqual([runs, "run_error", true]);
  });

  it("cannot run a tool that needs approval", async () => {
    const pay = spy("pay", { approval: true });
    const turn = await planner([task("a", { tools: [pay] })], (field, call) =>
      call === 1 ? calling("pay") : found(field),
    ).say({});
    expect([pay.runs, resultsOf(turn)]).toEqual([[], [expect.stringContaining("needs approval")]]);
  });

  it("are done again when a field that they require is corrected", async () => {
    const steps = [
      { id: "city", collect: ["city"] },
      task("a", { requires: ["city"] }),
      { id: "name", collect: ["name"] },
    ];
    const { say } = planner(steps, (_, __, request) => ({ values: { a: /Oslo|Rome/.exec(messagesOf(request))[0] } }));
    await say("To Oslo", { values: { city: "Oslo" } });
    expect((await say("No, Rome", { values: { city: "Rome" } })).session.data).toEqual({ city: "Rome", a: "Rome" });
  });
});
