import { describe, expect, test } from "vitest";
import { Agent, END_ROUTE, MemoryAdapter } from "wayform";
import { bot, hotel, MODES, messagesOf, object, STAY, send, text } from "../support/bot.js";

const ask = (id, more = {}) => ({ id, collect: [id], ...more });
const strings = (...names) => object(Object.fromEntries(names.map((name) => [name, text])));

describe.each(MODES)("repair, by %s", (mode) => {
  test("a correction prepares again and confirms again, and its yes books nothing", async () => {
    const fetched = [];
    const booked = [];
    const offer = {
      id: "offer_times",
      parameters: strings("branch", "day"),
      handler: (_turn, { branch }) => ({ times: `times at ${fetched.push(branch) && branch}` }),
    };
    const steps = [
      ask("branch"),
      ask("day"),
      ask("time", { requires: ["branch", "day"], prepare: offer }),
      { id: "check", confirm: true },
      { id: "book", run: ({ data }) => void booked.push(data) },
    ];
    const { say } = bot({ schema: strings("branch", "day", "times", "time"), routes: [{ id: "r", steps }] }, mode);
    await say("x", { values: { branch: "centre", day: "Monday", time: "10:00" } });
    const corrected = await say("yes, but make it the harbour branch", { act: "yes", values: { branch: "harbour" } });
    expect(corrected.message).toContain("branch: harbour");
    expect([fetched, booked]).toEqual([["centre", "harbour"], []]);
    await say("yes");
    expect(booked).toEqual([{ branch: "harbour", day: "Monday", time: "10:00", times: "times at harbour" }]);
  });

  test("a side question beside a yes is answered ahead of the fixed reply", async () => {
    const { options, bookings } = hotel();
    const { say } = bot(options, mode);
    await say("x", { values: STAY });
    const answer = { heard: [{ act: "yes" }, { act: "aside" }], asking: null, message: "Parking is free." };
    const result = await say(
      "Yes. And is there parking?",
      { raw: JSON.stringify(answer) },
      { message: answer.message },
    );
    expect([result.message, bookings.length]).toEqual(["Parking is free. Booked. Your code is R-1.", 1]);
  });

  test("a side question that the model also calls unclear is no failed attempt", async () => {
    const steps = [ask("name", { maxAttempts: 1 })];
    const { say } = bot({ schema: strings("name"), routes: [{ id: "r", steps }] }, mode);
    await say("hello", { message: "Your name?" });
    const answer = {
      heard: [{ act: "unclear" }, { act: "aside" }],
      asking: "name",
      message: "We are open. Your name?",
    };
    const result = await say("are you open", { raw: JSON.stringify(answer) });
    expect([result.message, result.asking?.stepId]).toEqual([answer.message, "name"]);
  });

  test("a withdrawal drops what was derived, and asks again", async () => {
    const prepare = (_c, data, turn) => turn.updateData({ price: `${data.size}-price` });
    const steps = [ask("size"), { id: "quote", requires: ["size"], prepare }, ask("name")];
    const { say } = bot({ schema: strings("size", "price", "name"), routes: [{ id: "r", steps }] }, mode);
    await say("x", { values: { size: "L" } });
    const result = await say("forget the size", { clear: ["size"] });
    expect([result.session.data, result.asking.stepId]).toEqual([{}, "size"]);
  });

  test("an abandoned branch loses its values, and a shared step keeps its own", async () => {
    const steps = [
      ask("kind", { next: [{ when: ({ data }) => data.kind === "home", to: "address" }] }),
      ask("plate", { next: "name" }),
      ask("address"),
      ask("name"),
      { id: "check", confirm: true },
    ];
    const { say } = bot({ schema: strings("kind", "plate", "address", "name"), routes: [{ id: "r", steps }] }, mode);
    await say("x", { values: { kind: "car", plate: "AB1", name: "Ana" } });
    const home = await say("no, my home", { values: { kind: "home" } });
    expect([home.session.data, home.asking.stepId]).toEqual([{ kind: "home", name: "Ana" }, "address"]);
    await say("1 Main St", { values: { address: "1 Main St" } });
    const back = await say("car after all", { values: { kind: "car" } });
    expect([back.session.data, back.asking.stepId]).toEqual([{ kind: "car", name: "Ana" }, "plate"]);
  });

  test("a correction turns a step on or off only where it changes the condition", async () => {
    const steps = [
      ask("email", { skipIf: ({ data }) => data.email }),
      ask("pet"),
      ask("petName", { when: ({ data }) => data.pet !== "none" }),
      { id: "check", confirm: true },
    ];
    const { say } = bot({ schema: strings("email", "pet", "petName"), routes: [{ id: "r", steps }] }, mode);
    await say("hello");
    await say("x", { values: { email: "a@b.c", pet: "dog", petName: "Rex" } });
    expect((await say("no pet", { values: { pet: "none" } })).session.data).toEqual({ email: "a@b.c", pet: "none" });
    expect((await say("a cat", { values: { pet: "cat" } })).asking.stepId).toBe("petName");
  });

  test("another task suspends the route, which then goes on at what is still open", async () => {
    const routes = [
      { id: "repair", steps: [ask("phone"), ask("device")] },
      { id: "invoice", steps: [ask("phone"), ask("month"), { id: "sent", reply: "Sent." }] },
    ];
    const { say } = bot({ schema: strings("phone", "device", "month"), routes }, mode);
    await say("a repair", { route: "repair" });
    const switched = await say("first I need an invoice", {
      route: "invoice",
      asking: "phone",
      message: "Your phone?",
    });
    expect(switched).toMatchObject({
      message: "Your phone?",
      session: { currentRoute: { id: "invoice" }, suspendedRoutes: [{ id: "repair" }] },
    });
    const resumed = await say("555, May", {
      values: { phone: "555", month: "May" },
      asking: "device",
      message: "Which device?",
    });
    expect(resumed).toMatchObject({
      message: "Sent. Which device?",
      isRouteComplete: true,
      session: { currentRoute: { id: "repair" } },
    });
  });

  test("a side question is answered, and the read-back follows it", async () => {
    const { say } = bot(hotel().options, mode);
    await say("x", { values: STAY });
    const result = await say("is there parking?", { act: "aside", asking: "check", message: "Yes, it is free." });
    expect(result.message).toMatch(/^Yes, it is free.\n\nHere is what I have/);
    expect(result.usage.calls).toBe(1);
  });

  test("cancel ends the route, and a later yes runs nothing", async () => {
    const { options, bookings } = hotel();
    const { say } = bot(options, mode);
    await say("x", { values: STAY });
    expect(await say("never mind", { act: "cancel", asking: null, message: "Dropped." })).toMatchObject({
      message: "Dropped.",
      stoppedReason: "cancelled",
      isRouteComplete: false,
    });
    expect((await say("yes", { act: "yes" })).stoppedReason).toBe("no_route");
    expect(bookings).toEqual([]);
  });

  test("start over happens once per message, and repeat says the last reply again", async () => {
    const { agent, say } = bot(hotel().options, mode);
    await say("x", { values: STAY });
    const starts = [];
    agent.addEventListener(({ type }) => type === "route_start" && starts.push(type));
    const restarted = await say(
      "start over",
      { act: "restart", asking: "stay" },
      { act: "restart", message: "Which hotel, then?" },
    );
    expect([restarted.session.data, starts.length]).toEqual([{}, 1]);
    expect((await say("pardon?", { act: "repeat" })).message).toBe("Which hotel, then?");
  });

  test("a declined optional field is never asked again, and a required one is explained", async () => {
    const routes = [
      {
        id: "r",
        requiredFields: ["name"],
        steps: [ask("nickname"), ask("name", { reply: "Your name?" }), ask("city")],
      },
    ];
    const { say } = bot({ schema: strings("nickname", "name", "city"), routes }, mode);
    await say("hello");
    expect((await say("rather not say", { act: "skip" })).asking.stepId).toBe("name");
    expect((await say("nor that", { act: "skip" })).message).toBe("I cannot go on without the name. Your name?");
    await say("Ana", { values: { name: "Ana" } });
    expect((await say("I mean Anna", { values: { name: "Anna" } })).asking.stepId).toBe("city");
  });

  test.each([
    ["help", { stoppedReason: "validation_error", message: expect.stringContaining("Ring us.") }],
    ["handoff", { stoppedReason: "handoff", session: { status: "handoff" } }],
    [END_ROUTE, { stoppedReason: "end_route", isRouteComplete: false }],
  ])("the third failure, across a restart, takes the exit %s", async (onMaxAttempts, expected) => {
    const steps = [
      ask("memberId", { reply: "Your id?", maxAttempts: 3, onMaxAttempts, next: END_ROUTE }),
      { id: "help", reply: "Ring us." },
    ];
    const options = {
      schema: object({ memberId: { type: "string", pattern: "^[0-9]{8}$" } }),
      routes: [{ id: "r", steps }],
      persistence: { adapter: new MemoryAdapter() },
    };
    const bad = { values: { memberId: "12" } };
    const first = bot(options, mode);
    await first.say({});
    for (const _ of [1, 2])
      expect((await first.say("12", bad)).message).toBe("The member id is not in the right format. Your id?");
    expect(await bot(options, mode).say("12", bad)).toMatchObject(expected);
  });

  test("a hand-off is silent and recorded until the app hands back", async () => {
    const routes = [{ id: "r", steps: [ask("orderId"), ask("reason"), { id: "end", reply: "Filed." }] }];
    const options = { schema: strings("orderId", "reason"), routes, persistence: { adapter: new MemoryAdapter() } };
    await bot(options, mode).say("order 7, get me a person", {
      act: "handoff",
      values: { orderId: "7" },
      message: "One moment.",
    });
    const { agent, say } = bot(options, mode);
    for (const message of ["anyone?", "[image: dent.jpg]"])
      expect(await say(message)).toMatchObject({ message: "", stoppedReason: "handoff", requests: [] });
    await agent.sessions.addReply("s", "I see the dent.");
    await agent.sessions.update("s", { reason: "dent" });
    await agent.sessions.handBack("s");
    expect((await say({})).message).toBe("Filed.");
    expect((await agent.sessions.history("s")).map(({ content }) => content)).toEqual([
      "order 7, get me a person",
      "One moment.",
      "anyone?",
      "[image: dent.jpg]",
      "I see the dent.",
      "Filed.",
    ]);
  });

  test.each([
    ["pt-BR", { visit: "2027-05-04" }],
    ["en-US", { visit: "2027-04-05" }],
    [undefined, {}],
  ])("04/05/2027 under the locale %s", async (locale, data) => {
    const options = {
      schema: object({ visit: { type: "string", format: "date" } }),
      routes: [{ id: "r", steps: [ask("visit")] }],
    };
    const { say } = bot(options, mode);
    await say({ locale });
    const result = await say("04/05/2027");
    expect(result.session.data).toEqual(data);
    if (!locale)
      expect(messagesOf(result.requests[0])).toMatch(/Do you mean (April 5|May 4), 2027 or (April 5|May 4), 2027/);
  });

  test("a choice matches through a curly apostrophe, from the shortcut or the model", async () => {
    const seat = { type: "string", enum: ["Chef's table", "Terrace"] };
    const options = { schema: object({ seat }), routes: [{ id: "r", steps: [ask("seat")] }] };
    const direct = bot(options, mode);
    await direct.say({});
    expect((await direct.say("chef’s table")).session.data).toEqual({ seat: "Chef's table" });
    const read = await bot(options, mode).say("the chef’s table", { values: { seat: "Chef’s table" } });
    expect(read.session.data).toEqual({ seat: "Chef's table" });
  });

  test("an ambiguous part of an object is asked about, and the answer picks a reading", async () => {
    const trip = object({ day: { type: "string", format: "date" } }, { required: ["day"] });
    const agent = new Agent({ name: "Test", schema: object({ trip }), routes: [{ id: "r", steps: [ask("trip")] }] });
    await send(agent, { sessionId: "s" }, mode);
    const asked = await send(agent, { sessionId: "s", message: "04/05/2027" }, mode);
    expect(asked.message).toMatch(/^Do you mean/);
    const picked = await send(agent, { sessionId: "s", message: "the second one" }, mode);
    expect(picked.session.data).toEqual({ trip: { day: asked.asking.choices[1] } });
  });

  test("built-in wording is replaced per agent and per locale", async () => {
    const wording = { confirm: "OK?", locales: { pt: { readBack: "Resumo:", confirm: () => "Confirma?" } } };
    const { say } = bot({ ...hotel().options, wording }, mode);
    expect((await say("x", { values: STAY })).message).toMatch(/^Here is what I have:.*OK\?$/s);
    expect((await say({ sessionId: "pt", locale: "pt_br", message: "x" }, { values: STAY })).message).toMatch(
      /^Resumo:.*sexta-feira.*Confirma\?$/s,
    );
  });

  test("with no route, the rules say what the bot can do, or ask which", async () => {
    const routes = [
      { id: "a", title: "Order a pizza", steps: [ask("x")] },
      { id: "b", title: "Order a taxi", steps: [ask("x")] },
    ];
    const agent = new Agent({ name: "Test", routes });
    expect(await send(agent, { message: "blorp" }, mode)).toMatchObject({
      stoppedReason: "no_route",
      message: expect.stringContaining("Order a pizza or Order a taxi"),
    });
    expect((await send(agent, { message: "I want to order" }, mode)).message).toBe(
      "Which would you like: Order a pizza or Order a taxi?",
    );
  });
});
