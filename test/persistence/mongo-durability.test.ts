import { setTimeout as sleep } from "node:timers/promises";
import { MongoClient } from "mongodb";
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { MongoAdapter } from "wayform";
import { findProgram, lacks } from "../support/outside-program.js";
import { failure, worker } from "./form.js";
import { startOwnMongo } from "./servers.js";

const PAUSE = "pauseJournalFlusherBeforeFlush";

const TOPOLOGIES = {
  "a standalone server": { args: [], async setUp() {} },
  "a replica set": {
    args: ["--replSet", "tests"],
    async setUp(admin, host) {
      await admin({ replSetInitiate: { _id: "tests", members: [{ _id: 0, host }] } });
      await vi.waitUntil(async () => (await admin({ hello: 1 })).isWritablePrimary, { timeout: 60_000 });
    },
  },
};

for (const [topology, { args, setUp }] of Object.entries(TOPOLOGIES)) {
  describe.skipIf(lacks(findProgram("mongod"), "mongod"))(
    `${topology} whose journal is held up`,
    { timeout: 120_000 },
    () => {
      let server;
      let client;
      const admin = (command) => client.db("admin").command(command);
      const resumeJournal = () => admin({ configureFailPoint: PAUSE, mode: "off" });
      const newWorker = (answer?, settings = {}) =>
        worker({ adapter: new MongoAdapter({ client, databaseName: "app" }), ...settings }, answer);

      async function pauseJournal() {
        const { count } = await admin({ configureFailPoint: PAUSE, mode: "alwaysOn" });
        await admin({ waitForFailPoint: PAUSE, timesEntered: count + 1, maxTimeMS: 30_000 });
      }

      beforeAll(async () => {
        server = await startOwnMongo([...args, "--setParameter", "enableTestCommands=1"]);
        client = new MongoClient(server.url, { directConnection: true });
        await setUp(admin, new URL(server.url).host);
        await newWorker().sessions.list();
      }, 120_000);
      afterEach(resumeJournal);
      afterAll(() => client.close().finally(server.stop), 60_000);

      test("answers neither a message nor its resend before the turn is on disk", async () => {
        const second = newWorker();
        await second.sessions.list();
        const answered = [];
        const send = (from, label) => from.say("hello", { messageId: "m" }).finally(() => answered.push(label));
        const original = send(newWorker(pauseJournal), "original");
        const sessions = client.db("app").collection("wayform_sessions");
        await vi.waitUntil(() => sessions.countDocuments({ "recent.messageId": "m" }), { timeout: 60_000 });
        const resend = send(second, "resend");
        await sleep(300);
        const early = [...answered];
        await resumeJournal();

        expect((await resend).message).toBe((await original).message);
        expect(early).toEqual([]);
        expect(await second.said()).toEqual(["hello"]);
      });

      test("does not count a save that timed out as stored, though a read can see it", async () => {
        const { say, said } = newWorker(pauseJournal, { storeTimeoutMs: 2000 });
        const send = () => say("hello", { sessionId: "slow", messageId: "slow" });
        expect(await failure(send())).toMatchObject({ code: "storage_unavailable", retryable: true });
        await resumeJournal();
        await send();
        expect(await said("slow")).toEqual(["hello"]);
      });
    },
  );
}
