import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { PersistenceManager } from "wayform";
import { auditBookings, auditHistory, faultRun } from "../bench/fault-run.js";
import { Workers } from "../bench/fault-workers.js";
import { lacks } from "../support/outside-program.js";
import { type Address, connect } from "./connect.js";
import { STORES } from "./stores.js";

const PLAN = {
  seed: 7,
  workers: 3,
  sessions: 20,
  bookingsPerSession: 2,
  kills: 2,
  killsAfterBooking: 1,
  leaseMs: 1000,
};

for (const store of [STORES.postgres, STORES.redis, STORES.sqlite, STORES.mongo]) {
  describe.skipIf(lacks(store.found, store.needs))(store.title, () => {
    test("no message is lost or doubled while workers and the server die", { timeout: 240_000 }, async () => {
      const report = await faultRun(store, PLAN);
      expect(report).toMatchObject({ problems: [], acknowledged: 200, resent: 20, bookings: 40 });
      expect(report.retries.worker_died).toBeGreaterThan(0);
    });
  });
}

test("the audit notices what it is there for", () => {
  const answers = new Map(["a", "b", "c"].map((text) => [text, ["ok"]]));
  const history = ["a", "ok", "a", "ok", "c", "other"].map((content) => ({ content }));
  expect(auditHistory(["a", "b", "c"], history, answers)).toEqual([
    "doubled: a",
    "lost: b",
    "answered otherwise than stored: c",
  ]);
  const calls = [
    { ref: "x", key: "1" },
    { ref: "x", key: "2" },
    { ref: "z", key: "3", notes: ["z-a"] },
  ];
  expect(auditBookings(["x", "y", "z"], calls)).toEqual(["2 keys: x", "0 keys: y", "wrong notes: z"]);
});

test("a worker that dies between a booking and its save is followed by one that retries under the same key", {
  timeout: 120_000,
}, async () => {
  const folder = mkdtempSync(join(tmpdir(), "wayform-crash-"));
  const address: Address = { kind: "libsql", url: join(folder, "sessions.db"), name: "crash" };
  const bookingsFile = join(folder, "bookings.jsonl");
  const { adapter, close } = await connect(address);
  const workers = new Workers(1, { address, bookingsFile, leaseMs: 500 });
  onTestFinished(async () => {
    await workers.stop();
    close();
    rmSync(folder, { recursive: true });
  });
  const say = (message, context = {}) => workers.send({ sessionId: "s", message, messageId: message, context });
  await say("book #1");
  await say("guests #1");
  expect(await say("yes #1", { dieAfterBooking: true })).toMatchObject({ failure: "worker_died" });
  expect((await say("did it work?")).message).toContain("Booked #1.");
  await say("thanks #1");
  const keys = readFileSync(bookingsFile, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line).key);
  expect(keys).toEqual([expect.any(String), keys[0]]);
  const history = await new PersistenceManager({ adapter }).history("s");
  expect(history.flatMap(({ role, content }) => (role === "user" ? content : []))).toEqual([
    "book #1",
    "guests #1",
    "yes #1",
    "did it work?",
    "thanks #1",
  ]);
});
