import { describe, expect, test } from "vitest";
import { END_ROUTE } from "wayform";
import { bot, hotel, MODES, messagesOf, object, STAY, text } from "../support/bot.js";

const failFirst = (_turn, count) => (count === 1 ? Promise.reject(new Error("db password wrong")) : { code: "R-2" });

describe.each(MODES)("confirmations and side effects, by %s", (mode) => {
  const atReadBack = async (reserve, change = (_options) => {}) => {
    const { options, bookings } = hotel(reserve);
    change(options);
    const chat = bot(options, mode);
    await chat.say("all of it, and yes", { values: STAY, act: "yes" });
    expect(bookings).toEqual([]);
    return { ...chat, bookings };
  };

  test.each([
    ["a change", { values: { guests: 3 } }],
    ["a refused change", { values: { guests: 30 } }],
    ["a withdrawal", { clear: ["date"] }],
    ["a wish that no field holds", { values: { breakfast: true } }],
  ])("a yes with %s books nothing", async (_, answer) => {
    const { say, bookings } = await atReadBack();
    await say("yes, but", { act: "yes", ...answer });
    expect(bookings).toEqual([]);
  });

  test("a yes that only repeats the values books", async () => {
    const { say, bookings } = await atReadBack();
    await say("yes, the plaza for two", { act: "yes", values: { hotel: "plaza", guests: "2" } });
    expect(bookings).toHaveLength(1);
  });

  test("a no asks what to change, and only a new read-back can get a yes", async () => {
    const { say, bookings } = await atReadBack();
    const refused = await say("no");
    expect(refused.requests[0].messages.at(-2).content).toContain("What would you like to change?");
    expect((await say("well, yes", { act: "yes" })).message).toContain("Here is what I have");
    expect(bookings).toEqual([]);
  });

  test("a change by the app or by a hook voids the yes too", async () => {
    const byApp = await atReadBack();
    await byApp.agent.sessions.update("s", { guests: 4 });
    expect((await byApp.say("yes")).message).toContain("guests: 4");
    const byHook = await atReadBack(undefined, (options) => {
      options.routes[0].steps[3].prepare = (_c, _d, turn) => turn.updateData({ guests: 5 });
    });
    expect((await byHook.say("yes")).message).toContain("guests: 5");
    expect([byApp.bookings, byHook.bookings]).toEqual([[], []]);
  });

  test("a failed run says nothing of the cause, and is retried under the same key", async () => {
    const { say, bookings } = await atReadBack(failFirst);
    const failed = await say("yes");
    expect(failed).toMatchObject({
      stoppedReason: "run_error",
      error: { type: "run", stepId: "reserve" },
      isRouteComplete: false,
    });
    expect(JSON.stringify([failed.message, failed.requests])).not.toContain("password");
    expect((await say("try again please")).message).toBe("Booked. Your code is R-2.");
    expect(bookings[1].key).toBe(bookings[0].key);
  });

  test("after a failed run, a correction needs a new yes and gets a new key", async () => {
    const { say, bookings } = await atReadBack(failFirst);
    await say("yes");
    expect((await say("make it three", { values: { guests: 3 } })).asking.stepId).toBe("check");
    await say("yes");
    expect(bookings.map(({ data }) => data.guests)).toEqual([2, 3]);
    expect(bookings[1].key).not.toBe(bookings[0].key);
  });

  test.each([
    ["no", {}],
    ["forget it", { act: "cancel" }],
  ])("%j after a failed run runs nothing", async (message, answer) => {
    const { say, bookings } = await atReadBack(failFirst);
    await say("yes");
    await say(message, answer);
    expect(bookings).toHaveLength(1);
  });

  test("invalid data from a run is reported, and the run is not repeated", async () => {
    const { say, bookings } = await atReadBack(() => ({ code: 7 }));
    const result = await say("yes");
    expect(result).toMatchObject({ stoppedReason: "validation_error", isRouteComplete: true });
    expect(result.session.data.code).toBeUndefined();
    await say("hello?");
    expect(bookings).toHaveLength(1);
  });

  test("what was acted on is locked, with the reason", async () => {
    const { say, bookings } = await atReadBack(undefined, (options) => {
      options.schema.properties.note = text;
      options.routes[0].steps.push({ id: "note", collect: ["note"], reply: "Any note?" });
    });
    await say("yes");
    const result = await say("make it three", { values: { guests: 3 } });
    expect(result.message).toBe("The guests can no longer be changed, because it has already been acted on. Any note?");
    expect([result.session.data.guests, bookings.length]).toEqual([2, 1]);
  });

  test("a run survives the failure of the reply, and a resend only speaks", async () => {
    const sent = [];
    const steps = [
      { id: "to", collect: ["to"] },
      { id: "send", run: () => ({ code: `M-${sent.push(1)}` }), prompt: "Give them {{data.code}}" },
    ];
    const { agent, say } = bot({ schema: object({ to: text, code: text }), routes: [{ id: "mail", steps }] }, mode);
    const params = { message: "mail Ana", messageId: "m1" };
    const answer = { route: "mail", values: { to: "Ana" } };
    expect(await say(params, answer, new Error("down"))).toMatchObject({
      stoppedReason: "llm_error",
      session: { data: { code: "M-1" } },
    });
    expect(await say(params, { ...answer, message: "Sent: M-1" })).toMatchObject({
      message: "Sent: M-1",
      isRouteComplete: true,
    });
    expect(await say(params)).toMatchObject({ message: "Sent: M-1", requests: [] });
    expect(sent).toHaveLength(1);
    expect((await agent.sessions.history("s")).map(({ content }) => content)).toEqual(["mail Ana", "Sent: M-1"]);
  });

  test("a failed turn that is sent again after another message repeats nothing", async () => {
    const sent = [];
    const steps = [{ id: "send", run: () => ({ code: `M-${sent.push(1)}` }), prompt: "Give them {{data.code}}" }];
    const { agent, say } = bot(
      { schema: object({ code: text }), routes: [{ id: "mail", steps }, { id: "other" }] },
      mode,
    );
    await say({ message: "mail it", messageId: "m1" }, { route: "mail" }, new Error("down"));
    expect(messagesOf((await say({ message: "hello?", messageId: "m2" })).requests.at(-1))).toContain("Give them M-1");
    await say({ message: "mail it", messageId: "m1" }, { route: "mail" });
    expect(sent).toHaveLength(1);
    expect((await agent.sessions.history("s")).filter(({ role }) => role === "user")).toHaveLength(2);
  });

  test("a cancel does not claim to undo what has run", async () => {
    const { say } = await atReadBack(undefined, (options) =>
      options.routes[0].steps.push({ id: "more", reply: "More?", wait: true }),
    );
    await say("yes");
    const result = await say("cancel", { act: "cancel", message: "Your booking is cancelled." });
    expect(result.message).toBe("(worded)");
    expect(messagesOf(result.requests.at(-1))).toContain("What was already done stands.");
  });

  test("a code is sent once, however often the wait is answered wrongly", async () => {
    const sent = [];
    const steps = [
      { id: "phone", collect: ["phone"] },
      { id: "send", requires: ["phone"], run: () => void sent.push(1) },
      { id: "code", collect: ["code"] },
      { id: "in", reply: "You are in." },
    ];
    const fields = { code: { validate: (code) => code !== "77" && "Wrong code." } };
    const { say } = bot({ schema: object({ phone: text, code: text }), fields, routes: [{ id: "r", steps }] }, mode);
    await say("555", { values: { phone: "555" } });
    for (const code of ["1", "2"])
      expect((await say(code, { values: { code } })).stoppedReason).toBe("validation_error");
    expect((await say("77", { values: { code: "77" } })).message).toBe("You are in.");
    expect(sent).toHaveLength(1);
  });

  test("onError takes its way, and a circle of errors stops with the steps' names", async () => {
    const work = { id: "work", run: () => Promise.reject(new Error("x")), onError: "mend", next: END_ROUTE };
    const handled = await bot(
      { routes: [{ id: "r", steps: [work, { id: "mend", reply: "We will call you." }] }] },
      mode,
    ).say("go");
    expect(handled).toMatchObject({ message: "We will call you.", stoppedReason: "run_error" });

    const { say } = bot(
      { routes: [{ id: "r", steps: [work, { id: "mend", reply: "Once more.", next: "work" }] }] },
      mode,
    );
    const circled = await say("go");
    expect(circled.error.message).toContain('"work", "mend"');
    expect(circled.message.match(/Once more/g)).toHaveLength(1);
    expect((await say("stop it", { act: "cancel" })).stoppedReason).toBe("cancelled");
  });
});
