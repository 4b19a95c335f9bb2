// One worker process of the fault run. It takes turns for its parent, and writes bookings to a file, which stands for
// an outside system.
import { appendFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Agent } from "wayform";
import { ScriptedProvider } from "wayform/testing";
import { connect } from "../persistence/connect.js";

const { address, bookingsFile, leaseMs } = JSON.parse(process.argv[2]);
const { adapter } = await connect(address);

/** A message is `<verb> <token>`, and the last one in a request is the new one. */
async function answer(request) {
  await sleep(Math.random() * 10);
  const [, verb, token] =
    [...request.messages.at(-1).content.matchAll(/\b(book|guests|note|yes|thanks) (#[\w-]+)/g)].at(-1) ?? [];
  const understood = {
    book: { route: "book", values: { ref: token } },
    guests: { values: { guests: 2 } },
    note: { add: { notes: [token] } },
    yes: { act: "yes" },
  };
  return { ...understood[verb], message: `Reply ${crypto.randomUUID()}.` };
}

const agent = new Agent({
  name: "Bookings",
  provider: { name: "script", model: "script", stream: (request) => new ScriptedProvider(answer).stream(request) },
  persistence: { adapter, leaseMs },
  schema: {
    type: "object",
    properties: {
      ref: { type: "string" },
      guests: { type: "integer" },
      notes: { type: "array", items: { type: "string" } },
    },
  },
  routes: [
    {
      id: "book",
      title: "Book",
      optionalFields: ["notes"],
      steps: [
        { id: "ref", prompt: "Which reference?", collect: ["ref"] },
        { id: "guests", prompt: "How many?", collect: ["guests"] },
        { id: "check", confirm: true },
        {
          id: "reserve",
          requires: ["ref", "guests"],
          async run({ data, context, idempotencyKey }) {
            appendFileSync(bookingsFile, `${JSON.stringify({ ...data, key: idempotencyKey })}\n`);
            if (context.dieAfterBooking) process.kill(process.pid, "SIGKILL");
            await sleep(Math.random() * 20);
          },
          reply: "Booked {{data.ref}}.",
        },
      ],
    },
  ],
});

process.on("message", async ({ id, params }) => {
  try {
    const { message, error } = await agent.respond(params);
    process.send({ id, message, failure: error && `${error.type}: ${error.message}` });
  } catch (error) {
    process.send({ id, failure: error.code ?? String(error), retryable: error.retryable });
  }
});
process.on("disconnect", () => process.exit());
process.send({ ready: true });
