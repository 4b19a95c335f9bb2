import { describe, expect, it } from "vitest";
import { bot, hotel, MODES, messagesOf, object, STAY, text } from "../support/bot.js";
import { calling, spy } from "./support.js";

const REFUND = calling(["refund", {}]);
const down = () => new Error("down");

describe.each(MODES)("tools beside a form, through %s", (mode) => {
  function desk(more = {}) {
    const { options, bookings } = hotel();
    const [refund, mail] = [spy("refund", { approval: true }), spy("mail")];
    const chat = bot({ ...options, tools: [refund, mail], ...more }, mode);
    const decide = ({ approvals }, approved, ...answers) =>
      chat.say({ approval: { id: approvals[0].id, approved } }, ...answers);
    return { ...chat, bookings, refund, mail, decide };
  }

  it("takes a yes to the wait for no yes to the read-back", async () => {
    const { say, bookings } = desk();
    await say("x", { values: STAY });
    await say("first refund my old stay", REFUND);
    expect([(await say("yes")).asking.stepId, bookings]).toEqual(["check", []]);
  });

  it.each([
    [false, 1],
    [true, 0],
  ])("keeps the yes of a waiting message to its own values (changed: %s)", async (isChanged, count) => {
    const { agent, say, bookings, decide } = desk();
    await say("x", { values: STAY });
    const waiting = await say("sure, and refund me", REFUND);
    if (isChanged) {
      await agent.sessions.update("s", { hotel: "Grand" });
      await say({});
    }
    await decide(waiting, true, { act: "yes" });
    expect(bookings).toHaveLength(count);
  });

  it("fills empty fields from a waiting message after the conversation has moved on", async () => {
    const { say, decide } = desk();
    const waiting = await say("Plaza for two, and a refund", REFUND);
    await say("three of us", { values: { guests: 3 } });
    const { session } = await decide(waiting, true, { values: { hotel: "Plaza", guests: 2 } });
    expect(session.data).toEqual({ hotel: "Plaza", guests: 3 });
  });

  it("does not repeat a write from before the wait", async () => {
    const { say, decide, mail } = desk();
    const waiting = await say("mail it and refund me", calling(["mail", {}]), REFUND);
    await decide(waiting, true, { asking: "wrong" }, calling(["mail", {}]));
    expect(mail.runs).toHaveLength(1);
  });

  it("tells the decision before a read-back", async () => {
    const { say, decide } = desk();
    await say("x", { values: STAY });
    const result = await decide(await say("refund me", REFUND), false, { asking: "check", message: "" });
    expect(result.message).toMatch(/^That was declined/);
  });

  it("lets the app decide without a user, and in silence during a hand-off", async () => {
    const { say, decide, refund } = desk();
    const waiting = await say({ message: "refund me", userId: "u" }, REFUND);
    await say({ message: "a person, please", userId: "u" }, { act: "handoff" });
    expect(await decide(waiting, true)).toMatchObject({ message: "", stoppedReason: "handoff", requests: [] });
    expect(refund.runs).toHaveLength(1);
  });

  it("keeps a waiting call when another route is cancelled", async () => {
    const { say } = desk({ routes: [...hotel().options.routes, { id: "other" }] });
    await say("refund me", REFUND);
    await say("a room", { route: "book" });
    expect((await say("drop the room", { act: "cancel" })).approvals).toHaveLength(1);
  });

  it("reads a late resend, and repeats none of its writes", async () => {
    const { say, mail } = desk();
    const late = { message: "Plaza, and mail it", messageId: "m1" };
    await say(late, calling(["mail", {}]), down());
    await say({ message: "hello?", messageId: "m2" });
    const { session } = await say(late, calling(["mail", {}]), { values: { hotel: "Plaza" } });
    expect([mail.runs.length, session.data]).toEqual([1, { hotel: "Plaza" }]);
  });

  it("remembers a write across a turn that fell back to the rules", async () => {
    const { say, mail } = desk({ fallbackToRules: true });
    await say("mail it", calling(["mail", {}]), down());
    await say("please mail it", calling(["mail", {}]));
    expect(mail.runs).toHaveLength(1);
  });

  it("shows no words that came with a call that waits", async () => {
    const raw = '{"heard":[],"asking":"hotel","message":"Refunded."}';
    expect((await desk().say("refund me", { ...REFUND, raw })).message).not.toContain("Refunded");
  });

  it("keeps a step's prompt to itself when the model will not answer", async () => {
    const routes = [{ id: "r", steps: [{ id: "a", collect: ["hotel"], prompt: "Push the Plaza" }] }];
    const { say } = desk({ routes, limits: { maxToolRounds: 1 } });
    const result = await say("hello", calling(["mail", {}]), calling(["mail", {}]));
    expect(result.message).toBe("I could not finish looking into that. What is the hotel?");
  });

  it("starts no run behind a check that never passed", async () => {
    const ship = spy("ship");
    const tools = [spy("pay", { verifyWith: "check" }), spy("check")];
    const routes = [
      {
        id: "r",
        steps: [
          { id: "a", collect: ["hotel"] },
          { id: "ship", run: ship },
        ],
      },
    ];
    await desk({ tools, routes, limits: { maxToolRounds: 1 } }).say("pay", calling(["pay", {}]), {
      values: { hotel: "Plaza" },
    });
    expect(ship.runs).toEqual([]);
  });

  it("can be aborted while an approval function hangs", async () => {
    const stop = new AbortController();
    const approval = () => new Promise(() => stop.abort());
    const { say } = desk({ tools: [spy("refund", { approval })] });
    await expect(say({ message: "refund me", signal: stop.signal }, REFUND)).rejects.toMatchObject({ code: "aborted" });
  });

  it("asks a task again for a needed field, and redoes it when a field that it names is corrected", async () => {
    const steps = [
      { id: "city", collect: ["city"] },
      { id: "look", task: "Weather and flights for {{data.city}}", collect: ["weather", "flight"] },
      { id: "check", requires: ["flight"], confirm: true },
    ];
    const { say } = bot(
      { schema: object({ city: text, weather: text, flight: text }), routes: [{ id: "r", steps }] },
      mode,
    );
    const first = await say(
      "Oslo",
      { values: { city: "Oslo" } },
      { values: { weather: "cold" } },
      { values: { weather: "cold", flight: "F1" } },
    );
    expect(messagesOf(first.requests[2])).toContain("It lacks flight.");
    const { session } = await say(
      "no, Rome",
      { values: { city: "Rome" } },
      { values: { weather: "warm", flight: "F2" } },
    );
    expect(session.data).toEqual({ city: "Rome", weather: "warm", flight: "F2" });
  });
});
