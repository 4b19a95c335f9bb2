import { describe, expect, test } from "vitest";
import { MemoryAdapter } from "wayform";
import { bot, hotel, MODES, messagesOf, object, STAY, text } from "../support/bot.js";

const list = { type: "array", items: text };
const date = { type: "string", format: "date" };
const form = (properties, more = {}) => ({
  schema: object(properties),
  routes: [
    {
      id: "r",
      requiredFields: Object.keys(properties),
      steps: [...Object.keys(properties).map((id) => ({ id, collect: [id] })), { id: "check", confirm: true }],
    },
  ],
  ...more,
});

describe.each(MODES)("values, by %s", (mode) => {
  test.each(["0", "zero"])("%s is a value, and is shown to the model as known", async (message) => {
    const { say } = bot(form({ children: { type: "integer", minimum: 0 }, city: text }), mode);
    await say("hello");
    const result = await say(message, { values: { children: 0 } });
    expect(result).toMatchObject({ session: { data: { children: 0 } }, asking: { stepId: "city" } });
    expect(messagesOf((await say("hmm")).requests[0])).toContain('"children":0');
  });

  test("false and the empty string are values", async () => {
    const { say } = bot(form({ pets: { type: "boolean" }, note: text }), mode);
    expect((await say("x", { values: { pets: false, note: "" } })).asking.stepId).toBe("check");
  });

  test("padding changes nothing, and clearing is its own signal", async () => {
    const { say } = bot(form({ name: text, allergies: list, address: object({ city: text, postcode: text }) }), mode);
    await say("x", { values: { name: "Ana", allergies: ["sesame"], address: { city: "Porto" } } });
    const padded = await say("4000", {
      values: { name: null, allergies: [], address: { city: null, postcode: "4000" } },
    });
    expect(padded.session.data).toEqual({
      name: "Ana",
      allergies: ["sesame"],
      address: { city: "Porto", postcode: "4000" },
    });
    const cleared = await say("remove my allergy list", { clear: ["allergies", "address.postcode"] });
    expect(cleared.session.data).toEqual({ name: "Ana", address: { city: "Porto" } });
  });

  test("a missing part keeps the step open, and a bad part costs only itself", async () => {
    const address = object(
      { city: text, zip: { type: "string", pattern: "^[0-9]{4}$" } },
      { required: ["city", "zip"] },
    );
    const { say } = bot(form({ address }), mode);
    const first = await say("x", { values: { address: { city: "Oslo", zip: "1" } } });
    expect(first).toMatchObject({ stoppedReason: "validation_error", asking: { stepId: "address" } });
    expect(first.session.data).toEqual({ address: { city: "Oslo" } });
    expect((await say("it is so", { values: { "address.zip": "0150" } })).asking.stepId).toBe("check");
  });

  test("lists are added to, taken from and replaced", async () => {
    const { say } = bot(form({ toppings: list }), mode);
    const after = async (message, answer) => (await say(message, answer)).session.data.toppings;
    expect(await after("olives", { values: { toppings: "olives" } })).toEqual(["olives"]);
    expect(await after("add basil and corn", { add: { toppings: ["basil", "corn"] } })).toEqual([
      "olives",
      "basil",
      "corn",
    ]);
    expect(await after("drop the corn", { remove: { toppings: "Corn" } })).toEqual(["olives", "basil"]);
    expect(await after("actually only onion", { values: { toppings: ["onion"] } })).toEqual(["onion"]);
  });

  test("objects in a list may come as JSON text, and must be whole", async () => {
    const items = {
      type: "array",
      items: object({ name: text, cost: { type: "number" } }, { required: ["name", "cost"] }),
    };
    const { say } = bot(form({ items }), mode);
    await say("x", { add: { items: ['{"name":"TV","cost":"300"}', '{"name":"Rug","cost":20}'] } });
    expect((await say("and a lamp", { add: { items: { name: "Lamp" } } })).error.message).toContain("needs its cost");
    expect((await say("not the rug", { remove: { items: { name: "rug" } } })).session.data.items).toEqual([
      { name: "TV", cost: 300 },
    ]);
  });

  test.each([
    [{ type: "integer", maximum: 8 }, 9, "must be at most 8"],
    [{ type: "integer" }, "1.500", "must be a whole number"],
    [{ enum: ["S", "M"] }, "XL", "must be S or M"],
    [date, "2027-02-30", "must be a valid date"],
    [{ type: "string", format: "time" }, "25:00", "must be a valid time"],
    [{ type: "string", format: "email" }, "ana@", "must be a valid email"],
    [{ type: "object" }, JSON.parse('{"__proto__":{"admin":true}}'), "not a valid"],
  ])("%j refuses %j with the reason, and keeps the rest", async (schema, value, reason) => {
    const result = await bot(form({ a: schema, b: text }), mode).say("x", { values: { a: value, b: "kept" } });
    expect(result).toMatchObject({
      stoppedReason: "validation_error",
      error: { type: "data_validation" },
      asking: { stepId: "a" },
    });
    expect(result.session.data).toEqual({ b: "kept" });
    expect(messagesOf(result.requests[1])).toContain(reason);
    expect({}.admin).toBeUndefined();
  });

  test("a validator sees the other fields, and a correction checks them again", async () => {
    const validate = async (checkOut, { data }) =>
      checkOut <= data.checkIn ? "Check-out must be after check-in." : undefined;
    const { say } = bot(form({ checkIn: date, checkOut: date }, { fields: { checkOut: { validate } } }), mode);
    const refused = await say("x", { values: { checkOut: "2027-03-01", checkIn: "2027-03-02" } });
    expect(refused.session.data).toEqual({ checkIn: "2027-03-02" });
    expect(refused.error.message).toContain("Check-out must be after check-in.");
    await say("until the fifth then", { values: { checkOut: "2027-03-05" } });
    const moved = await say("arrive on the ninth instead", { values: { checkIn: "2027-03-09" } });
    expect(moved).toMatchObject({ asking: { stepId: "checkOut" } });
    expect(moved.session.data).toEqual({ checkIn: "2027-03-09" });
  });

  test("a seat that is taken between the read-back and the yes is not booked", async () => {
    const { options, bookings } = hotel();
    let isFull = false;
    const { say } = bot({ ...options, fields: { date: { validate: () => isFull && "That night is full." } } }, mode);
    await say("x", { values: STAY });
    isFull = true;
    expect(await say("yes")).toMatchObject({ stoppedReason: "validation_error", asking: { fields: ["date"] } });
    expect(bookings).toEqual([]);
  });

  test("choices from code bind the model, and wait for the prepare that fetches them", async () => {
    const options = {
      schema: object({ day: text, slot: text, slots: list }),
      fields: { slot: { choices: ({ data }) => data.slots ?? [] } },
      routes: [
        {
          id: "r",
          steps: [
            { id: "day", collect: ["day"] },
            {
              id: "slot",
              requires: ["day"],
              collect: ["slot"],
              prepare: (_c, _d, turn) => turn.updateData({ slots: ["Early", "Late"] }),
            },
          ],
        },
      ],
    };
    const early = await bot(options, mode).say("x", { values: { day: "Mon", slot: "late" } });
    expect(early).toMatchObject({ stoppedReason: "route_complete", session: { data: { slot: "Late" } } });
    const wrong = await bot(options, mode).say("x", { values: { day: "Mon", slot: "Noon" } });
    expect(wrong).toMatchObject({ stoppedReason: "validation_error", asking: { choices: ["Early", "Late"] } });
    expect(messagesOf(wrong.requests[1])).toContain("must be Early or Late");
  });

  test("values that the model invents reach no side effect, and a verbatim field no store", async () => {
    const submitted = [];
    const submit = { id: "submit", handler: ({ data }) => submitted.push(data) };
    const options = form(
      { employer: text, salary: { type: "integer" }, consent: { type: "boolean" } },
      { tools: [submit], context: { company: "Acme" }, fields: { employer: { verbatim: true } } },
    );
    options.routes[0].steps.push({ id: "send", run: "submit" });
    const { say } = bot(options, mode);
    const values = { employer: "Acme", salary: 1, consent: true };
    const invented = await say("hi", { toolCalls: [{ name: "submit" }] }, { act: "yes", values });
    expect(invented.session.data.employer).toBeUndefined();
    expect((await say("I work at ACME.", { act: "yes", values })).asking.stepId).toBe("check");
    expect(submitted).toEqual([]);
  });

  test.each([
    ["12345678", "it's 1234 5678", true],
    ["1234", "it's 12345678", false],
    ["ana@example.com", "Mail ANA@example.com.", true],
    ["ana@example.com", "mail j.ana@example.com", false],
  ])("verbatim %s in %j: %s", async (id, message, isStored) => {
    const result = await bot(form({ id: text }, { fields: { id: { verbatim: true } } }), mode).say(message, {
      values: { id },
    });
    expect(result.session.data.id).toBe(isStored ? id : undefined);
  });

  test.each([
    [12.5, "send 12.50", true],
    [1250.5, "send 1.250,50", true],
    [1250, "send 12.50", false],
    [-12, "send 12", false],
  ])("the verbatim number %d in %j: %s", async (sum, message, isStored) => {
    const options = form({ sum: { type: "number" } }, { fields: { sum: { verbatim: true } } });
    expect((await bot(options, mode).say(message, { values: { sum } })).session.data.sum).toBe(
      isStored ? sum : undefined,
    );
  });

  test("a message that names a sensitive field is masked even if no value was read", async () => {
    const { agent, say } = bot(form({ name: text, pin: text }, { fields: { pin: { sensitive: true } } }), mode);
    await say("my PIN is 12345");
    expect((await agent.sessions.history("s"))[0].content).toBe("my PIN is ••••");
  });

  test("a secret that is refused is masked whole, even if only a part of it was read", async () => {
    const options = form(
      { name: text, pin: { type: "string", minLength: 8 } },
      { fields: { pin: { sensitive: true } } },
    );
    const { agent, say } = bot(options, mode);
    await say("it is 1234 567", { values: { pin: "1234" } });
    expect((await agent.sessions.history("s"))[0].content).toBe("it is •••• ••••");
  });

  test("a sensitive value, even a refused one, shows in no event, log, read-back or history", async () => {
    const seen = [];
    const logger = { warn: (...entry) => seen.push(entry), error: (...entry) => seen.push(entry) };
    const options = form(
      { name: text, card: { type: "string", pattern: "^[0-9]{8}$" } },
      { logger, fields: { card: { sensitive: true } } },
    );
    options.routes[0].steps.push({ id: "pay", run: ({ data }) => Promise.reject(new Error(`${data.card} declined`)) });
    const { agent, say } = bot(options, mode);
    agent.addEventListener((event) => seen.push(event));
    await say("Ana, card 4111-9", { values: { name: "Ana", card: "41119" } });
    await say("oh, 4111 8888 then", new Error("down"));
    const readBack = await say("oh, 4111 8888 then", { values: { card: "41118888" } });
    expect(readBack.session.data.card).toBe("41118888");
    const failed = await say("yes");
    const history = await agent.sessions.history("s");
    expect(history[0].content).toBe("Ana, card ••••");
    expect(
      JSON.stringify([seen, history, readBack.message, failed.requests], (key, value) =>
        /Id$|Ms$|Key$/.test(key) ? undefined : value,
      ),
    ).not.toContain("4111");
  });

  test("the answer that is kept for a resend holds no sensitive value, yet a resend gets it", async () => {
    const adapter = new MemoryAdapter();
    const { say } = bot(form({ pin: text }, { fields: { pin: { sensitive: true } }, persistence: { adapter } }), mode);
    const params = { message: "it is x9z7", messageId: "m1" };
    const first = await say(params, { values: { pin: "x9z7" } });
    expect(await say(params)).toMatchObject({ message: first.message, session: { data: { pin: "x9z7" } } });
    const rows = await adapter.history("s", { first: 1, last: 9 });
    expect(rows).toHaveLength(2);
    expect(JSON.stringify(rows)).not.toContain("x9z7");
  });

  test("what hooks and initial data give is validated, and assignment stores nothing", async () => {
    const prepare = (_context, data, turn) => {
      data.age = -5;
      turn.updateData({ age: -1, name: "Ana" });
    };
    const { say } = bot(
      {
        schema: object({ age: { type: "integer", minimum: 0 }, name: text, tier: text, upper: text }),
        initialData: { tier: "gold" },
        hooks: { onDataUpdate: (data) => ({ upper: data.name?.toUpperCase() }) },
        routes: [{ id: "r", steps: [{ id: "a", prepare, reply: "Hi {{data.upper}}" }] }],
      },
      mode,
    );
    const result = await say({});
    expect(result).toMatchObject({ message: "Hi ANA", stoppedReason: "validation_error" });
    expect(result.session.data).toEqual({ tier: "gold", name: "Ana", upper: "ANA" });
  });

  test("what a user typed is neither a template nor escaped", async () => {
    const options = form({ name: text }, { context: { secret: "s3" } });
    options.routes[0].steps[1] = { id: "hi", reply: "Hi {{data.name}}" };
    const name = "<b>{{context.secret}}</b>";
    expect((await bot(options, mode).say(name, { values: { name } })).message).toBe(`Hi ${name}`);
  });
});
