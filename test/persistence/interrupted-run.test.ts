import { expect, test } from "vitest";
import { bot, NOW, object } from "../support/bot.js";
import { crashable } from "../tools/support.js";

/** A worker dies inside its booking. Gives the next worker, which starts `laterMs` on. */
async function afterCrash(laterMs) {
  const { doomed, survivor, crash } = crashable();
  const calls = [];
  const run = ({ data, idempotencyKey }) => void (calls.push([data.count, idempotencyKey]) && crash());
  const steps = [
    { id: "count", collect: ["count"] },
    { id: "book", run, reply: "Booked." },
  ];
  const options = { schema: object({ count: { type: "integer" } }), routes: [{ id: "r", steps }] };
  const params = { message: "for two", messageId: "m1" };
  const dying = bot({ ...options, persistence: doomed }).say(params, { values: { count: 2 } });
  await expect(dying).rejects.toMatchObject({ code: "storage_unavailable" });
  const next = bot({
    ...options,
    persistence: { ...survivor, idleTimeoutMs: 60_000 },
    now: () => new Date(+NOW + laterMs),
  });
  return { ...next, calls, resend: () => next.say(params, { values: { count: 2 } }) };
}

test("an interrupted run keeps its key through idle expiry", async () => {
  const { resend, calls } = await afterCrash(3_600_000);
  expect((await resend()).message).toBe("Booked.");
  expect(calls).toEqual([calls[0], calls[0]]);
});

test("the app cannot change the values of an interrupted run", async () => {
  const { agent, resend, calls } = await afterCrash(0);
  await expect(agent.sessions.update("s", { count: 5 })).rejects.toMatchObject({ code: "invalid_data" });
  await resend();
  expect(calls).toEqual([calls[0], calls[0]]);
});
