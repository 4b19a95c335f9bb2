import Database from "libsql";
import { describe, expect, test } from "vitest";
import {
  Agent,
  MemoryAdapter,
  MongoAdapter,
  PersistenceManager,
  PostgreSQLAdapter,
  PrismaAdapter,
  RedisAdapter,
  SQLiteAdapter,
} from "wayform";
import { adapterConformance } from "wayform/testing";
import { NOW } from "../support/bot.js";
import { FORM, failure, gate, intercept, worker } from "./form.js";

const idsOf = (sessions) => sessions.map(({ id }) => id);

describe("sessions", () => {
  test("history gives a long conversation whole, or in pages from the end", async () => {
    const { say, sessions } = worker({});
    for (let turn = 1; turn <= 510; turn++) await say(`message ${turn}`);
    const all = await sessions.history("s");
    expect(all).toHaveLength(1020);
    expect([all[0], all[1018]]).toEqual([1, 510].map((turn) => ({ role: "user", content: `message ${turn}` })));
    let page = await sessions.history("s", { limit: 400 });
    const paged = [];
    for (; page.length > 0; page = await sessions.history("s", { limit: 400, before: page[0].position }))
      paged.unshift(...page);
    expect(paged).toEqual(all.map((item, index) => ({ ...item, position: index + 1 })));
  });

  test("list filters by user and status, and fills its pages past expired sessions", async () => {
    let time = NOW.getTime();
    const answer = (request) =>
      request.messages.at(-1).content.includes("a person, please") ? { act: "handoff" } : {};
    const { say, sessions } = worker({ idleTimeoutMs: 1000 }, answer, { now: () => new Date(time) });
    for (const sessionId of ["a", "b", "d"]) await say("hello", { sessionId, userId: "ann" });
    time += 2000;
    for (const sessionId of ["f", "c", "e"]) await say("hello", { sessionId, userId: "ann" });
    await say("a person, please", { sessionId: "g", userId: "bob" });
    expect(idsOf(await sessions.list({ limit: 2 }))).toEqual(["c", "e"]);
    expect(idsOf(await sessions.list({ limit: 2, after: "e" }))).toEqual(["f", "g"]);
    expect(idsOf(await sessions.list({ userId: "ann", status: "active" }))).toEqual(["c", "e", "f"]);
    expect(await sessions.list({ status: "handoff" })).toMatchObject([{ id: "g", userId: "bob" }]);
    expect(await failure(sessions.update("a", {}))).toMatchObject({ code: "session_not_found" });
    expect(await failure(say("hello", { sessionId: "a", userId: "bob" }))).toMatchObject({ code: "forbidden" });
    expect(await sessions.deleteUser("ann")).toBe(6);
  });

  test("update stores all of its values or none, and waits for a running turn", async () => {
    const model = gate();
    const { say, sessions } = worker({}, () => model.pass().then(() => ({ values: { name: "Ann" } })));
    const turn = say("I am Ann", { userId: "ann" });
    const updated = sessions.update("s", { email: "ann@example.com" });
    model.open();
    await turn;
    const data = { name: "Ann", email: "ann@example.com" };
    expect(await updated).toMatchObject({ userId: "ann", data });
    for (const bad of [{ name: "Bob", email: "nope" }, { name: "Bob", typo: 1 }, { name: { $gt: "" } }]) {
      expect(await failure(sessions.update("s", bad))).toMatchObject({ code: "invalid_data" });
    }
    expect((await sessions.get("s")).data).toEqual(data);
    expect((await sessions.update("s", { email: undefined })).data).toEqual({ name: "Ann" });
  });

  test("a person's reply is recorded, and the bot goes on after the hand-back", async () => {
    const answers = [{ act: "handoff" }];
    const { say, sessions } = worker({}, () => answers.shift());
    await say("a person, please");
    await sessions.addReply("s", "This is Bea.");
    expect((await sessions.history("s")).at(-1)).toEqual({ role: "assistant", content: "This is Bea." });
    expect((await say("I am Ann")).stoppedReason).toBe("handoff");
    await sessions.update("s", { name: "Ann" });
    expect((await sessions.handBack("s")).status).not.toBe("handoff");
    expect((await say(undefined)).asking.stepId).toBe("email");
  });

  test("editing never opens a session", async () => {
    const adapter = new MemoryAdapter();
    const { sessions } = worker({ adapter });
    for (const call of [sessions.update("s", {}), sessions.addReply("s", "Hi"), sessions.handBack("s")].map(failure)) {
      expect(await call).toMatchObject({ code: "session_not_found" });
    }
    expect(await adapter.list({ limit: 9 })).toEqual([]);
  });

  test("a job without the agent can purge, and spares a session that is in a turn", async () => {
    const adapter = new MemoryAdapter();
    for (const sessionId of ["s", "idle"]) await worker({ adapter }).say("hello", { sessionId });
    const model = gate();
    const turn = worker({ adapter }, () => model.pass()).say("back again");
    await model.reached;
    const job = new PersistenceManager({ adapter }, () => new Date(NOW.getTime() + 5000));
    expect([await job.purge({ idleMs: 5000 }), await job.purge({ idleMs: 4999 })]).toEqual([0, 1]);
    model.open();
    await turn;
    expect(idsOf(await job.list())).toEqual(["s"]);
  });

  test("no bad id or query reaches the store", async () => {
    const reached = [];
    const { sessions } = worker({ adapter: intercept(new MemoryAdapter(), (method) => reached.push(method)) });
    const calls = [{ $ne: "" }, ["s"], null, 7, "", " ", "a\0", "\ud83d", "x".repeat(201)].flatMap((bad) => [
      ...["get", "history", "handBack", "delete", "deleteUser"].map((method) => sessions[method](bad)),
      sessions.update(bad, {}),
      sessions.addReply(bad, "Hi"),
      ...["userId", "status", "after"].map((key) => sessions.list({ [key]: bad })),
    ]);
    calls.push(
      sessions.deleteUser(undefined),
      sessions.delete(undefined),
      sessions.purge(),
      sessions.purge({ idleMs: -1 }),
    );
    for (const bad of [null, "ann", { user: "ann" }, { limit: 0 }, { limit: 1.5 }, { limit: "5" }]) {
      calls.push(sessions.list(bad), sessions.history("s", bad));
    }
    calls.push(sessions.list({ limit: 1001 }), sessions.list({ status: "opening" }));
    const errors = await Promise.all(calls.map(failure));
    expect([new Set(errors.map((error) => error?.code)), reached]).toEqual([new Set(["invalid_input"]), []]);
  });
});

describe("the memory store", () => {
  test("drops the session that was used longest ago", async () => {
    const { say, sessions } = worker({ adapter: new MemoryAdapter({ maxSessions: 2 }) });
    for (const sessionId of ["a", "b", "a", "c"]) await say("hello", { sessionId });
    expect(idsOf(await sessions.list())).toEqual(["a", "c"]);
  });

  test("is bounded by size too", async () => {
    const { say, sessions } = worker({ adapter: new MemoryAdapter({ maxCharacters: 50_000 }) });
    for (const sessionId of ["a", "b", "c", "d"]) await say("word ".repeat(4000), { sessionId });
    expect(idsOf(await sessions.list())).toEqual(["c", "d"]);
  });

  test("never drops a session that is in a turn", async () => {
    const adapter = new MemoryAdapter({ maxSessions: 1 });
    const model = gate();
    const { say, said } = worker({ adapter });
    await say("first");
    const turn = worker({ adapter }, () => model.pass()).say("second");
    await model.reached;
    for (const sessionId of ["a", "b"]) await say("hello", { sessionId });
    model.open();
    await turn;
    expect([await said(), idsOf(await adapter.list({ limit: 9 }))]).toEqual([["first", "second"], ["s"]]);
  });
});

const db = new Database(":memory:");
const withPersistence = (persistence) => () => new Agent({ ...FORM, persistence });

test.each([
  [withPersistence(new MemoryAdapter()), "persistence: { adapter }"],
  [withPersistence({ adapter: db }), "no `read` method"],
  [withPersistence({ idleTimeout: 5 }), 'Did you mean "idleTimeoutMs"'],
  [withPersistence({ leaseMs: 0 }), "`leaseMs` is 0"],
  [withPersistence({ idleTimeoutMs: "30m" }), "`idleTimeoutMs` is 30m"],
  [() => new MemoryAdapter({ maxSessions: 0 }), "`maxSessions` is 0"],
  [() => new SQLiteAdapter(db), "pass `{ db }`"],
  [() => new SQLiteAdapter({ db, tables: { sessions: 'x"; DROP TABLE y' } }), "letters, digits and underscores"],
  [() => new SQLiteAdapter({ db, tables: { sessions: "t", messages: "T" } }), "different names"],
  [() => new PostgreSQLAdapter({ client: "postgres://localhost" }), "pass `{ client }`"],
  [() => new PostgreSQLAdapter({ client: { query() {} }, schema: "a.b" }), "`schema`"],
  [() => new RedisAdapter({ redis: { eval() {} }, keyPrefix: "" }), "`keyPrefix`"],
  [() => new MongoAdapter({ client: { db() {} } }), "`databaseName`"],
  [() => new PrismaAdapter({ prisma: { $transaction() {} } }), "no model `wayformSession`"],
])("a wrong option is refused at once: %#", (make, message) => {
  expect(make).toThrow(
    expect.objectContaining({ code: "invalid_definition", message: expect.stringContaining(message) }),
  );
});

test.each([
  [
    "ignores versions",
    "write",
    async (store, change) =>
      store.write({ ...change, expected: (await store.read(change.record.id, { tail: 0 }))?.record.version ?? null }),
  ],
  ["drops receipts", "read", (store, id, { tail }) => store.read(id, { tail })],
  ["reads all history", "read", (store, id, options) => store.read(id, { ...options, tail: 1e6 })],
  ["ignores the user", "list", (store, query) => store.list({ ...query, userId: undefined })],
  ["deletes any version", "delete", (store, id) => store.delete(id)],
])("the conformance suite fails an adapter that %s", async (_, broken, instead) => {
  const store = new MemoryAdapter();
  const adapter = intercept(store, (method, call, ...args) => (method === broken ? instead(store, ...args) : call()));
  const errors = [];
  for (const { run } of adapterConformance(() => adapter)) errors.push((await failure(run()))?.code);
  expect(errors).toContain("ERR_ASSERTION");
});
