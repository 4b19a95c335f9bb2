// npx tsx test/persistence/write-fixture.ts: writes the fixture of the current stored format, as a dump of a SQLite file.
// Run it when a format is added. The fixture of a released format must never change.
import { mkdirSync, writeFileSync } from "node:fs";
import Database from "libsql";
import { SQLiteAdapter } from "wayform";
import { FORMAT } from "../../src/persistence/stored-format.js";
import { STAY } from "../support/bot.js";
import { fixtureAgent } from "./fixture-agent.js";
import { gate } from "./form.js";

const db = new Database(":memory:");
const booking = gate();
const { say } = fixtureAgent(new SQLiteAdapter({ db }), booking.pass);
const params = (sessionId, message, messageId = "m1") => ({ sessionId, message, messageId, userId: "ann" });

await say(params("mid-route", "A room at the Plaza"), {
  values: { hotel: "Plaza" },
  message: "When, and for how many?",
});
await say(params("approval", "Refund me 40"), { toolCalls: [{ name: "refund", arguments: { amount: 40 } }] });
for (const id of ["confirmation", "unfinished"])
  await say(params(id, "The Plaza, two of us, next Friday"), { values: STAY });
// This worker never comes back from its booking, and by the time of a test its lease has run out.
void say(params("unfinished", "yes", "m2"));
await booking.reached;
db.exec("UPDATE wayform_sessions SET leased_until = 1 WHERE leased_until > 0");

const definitions = db.prepare("SELECT sql FROM sqlite_master WHERE sql IS NOT NULL").all();
const literal = (value) => (typeof value === "string" ? `'${value.replaceAll("'", "''")}'` : String(value));
const inserts = ["wayform_sessions", "wayform_messages"].flatMap((table) =>
  db
    .prepare(`SELECT * FROM ${table}`)
    .all()
    .map((row) => `INSERT INTO ${table} VALUES (${Object.values(row).map(literal).join(", ")})`),
);
const folder = new URL("fixtures/", import.meta.url);
mkdirSync(folder, { recursive: true });
writeFileSync(
  new URL(`format-${FORMAT}.sql`, folder),
  `${[...definitions.map(({ sql }) => sql), ...inserts].join(";\n")};\n`,
);
