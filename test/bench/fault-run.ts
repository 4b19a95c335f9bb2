import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { PersistenceManager } from "wayform";
import { uniqueName } from "../persistence/connect.js";
import type { Store } from "../persistence/stores.js";
import { Workers } from "./fault-workers.js";

export interface FaultPlan {
  seed: number;
  workers: number;
  sessions: number;
  /** Each takes five messages. */
  bookingsPerSession: number;
  /** Workers killed at a random moment. */
  kills: number;
  /** Workers killed just after a booking, before they can save it. */
  killsAfterBooking: number;
  leaseMs: number;
}

/** The seed fixes which messages are resent and when workers die. The interleaving is the machine's. */
function seeded(seed: number): () => number {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

function sample<T>(items: T[], count: number, random: () => number): T[] {
  const keyed = items.map((item) => ({ item, key: random() }));
  return keyed
    .sort((a, b) => a.key - b.key)
    .slice(0, count)
    .map(({ item }) => item);
}

/** The messages of one booking. Those in one list are sent at once, to any workers. */
const roundsOf = (ref: string) => [
  [`book ${ref}`],
  [`guests ${ref}`, `note ${ref}-a`, `note ${ref}-b`],
  [`yes ${ref}`],
];

/** Sends every message until it is answered, as a client would, while workers and the server die. Then audits the store. */
export async function faultRun(store: Store, plan: FaultPlan) {
  const random = seeded(plan.seed);
  const sessions = Array.from({ length: plan.sessions }, (_, session) => {
    const refs = Array.from({ length: plan.bookingsPerSession }, (_, booking) => `#s${session}-b${booking}`);
    return { id: `s${session}`, refs, rounds: refs.flatMap(roundsOf) };
  });
  const texts = sessions.flatMap(({ rounds }) => rounds.flat());
  const resent = sample(texts, Math.round(texts.length / 10), random);
  const resentAtOnce = new Set(resent.filter((_, index) => index % 2));
  const resentLater = new Set(resent.filter((text) => !resentAtOnce.has(text)));
  const fatal = new Set(
    sample(
      texts.filter((text) => text.startsWith("yes")),
      plan.killsAfterBooking,
      random,
    ),
  );
  const killAt = new Set(sample([...texts.keys()].slice(1), plan.kills, random));

  const folder = mkdtempSync(join(tmpdir(), "wayform-faults-"));
  const bookingsFile = join(folder, "bookings.jsonl");
  writeFileSync(bookingsFile, "");
  const server = await store.start();
  const name = uniqueName();
  const auditor = await server.connect(name);
  const workers = new Workers(plan.workers, {
    address: { kind: store.kind, url: server.url, name },
    bookingsFile,
    leaseMs: plan.leaseMs,
  });
  const answers = new Map<string, string[]>();
  const retries: Record<string, number> = {};
  const faults: Promise<unknown>[] = [];

  function acknowledge(text: string, reply: string) {
    const isFirst = !answers.has(text);
    answers.set(text, [...(answers.get(text) ?? []), reply]);
    if (!isFirst) return;
    if (killAt.has(answers.size)) faults.push(workers.kill(random()));
    // SQLite has no server, so there every process that writes the file dies at once.
    if (answers.size === Math.floor(texts.length / 2))
      faults.push(server.crash?.() ?? Promise.resolve(workers.killAll()));
  }

  async function deliver(sessionId: string, text: string) {
    for (let tries = 0; tries < 200; tries++) {
      const context = { dieAfterBooking: fatal.delete(text) };
      const outcome = await workers.send({ sessionId, message: text, messageId: text, context }, random());
      if (!outcome.failure) return acknowledge(text, outcome.message);
      if (!outcome.retryable) throw new Error(`"${text}" failed for good: ${outcome.failure}`);
      retries[outcome.failure] = (retries[outcome.failure] ?? 0) + 1;
      await sleep(100);
    }
    throw new Error(`"${text}" was never answered.`);
  }

  async function converse({ id, rounds }) {
    for (const round of rounds) {
      await Promise.all([...round, ...round.filter((text) => resentAtOnce.has(text))].map((text) => deliver(id, text)));
    }
    for (const text of rounds.flat()) if (resentLater.has(text)) await deliver(id, text);
  }

  try {
    await workers.allUp();
    const started = performance.now();
    await Promise.all(sessions.map(converse));
    await Promise.all(faults);
    const seconds = Math.round((performance.now() - started) / 1000);
    const calls = readFileSync(bookingsFile, "utf8")
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line));
    const manager = new PersistenceManager({ adapter: auditor.adapter });
    const problems = auditBookings(
      sessions.flatMap(({ refs }) => refs),
      calls,
    );
    for (const { id, rounds } of sessions)
      problems.push(...auditHistory(rounds.flat(), await manager.history(id), answers));
    const bookings = new Set(calls.map(({ key }) => key)).size;
    const counts = { acknowledged: answers.size, resent: resent.length, deaths: workers.deaths, bookings };
    return { ...counts, bookingCalls: calls.length, serverCrashed: Boolean(server.crash), retries, seconds, problems };
  } finally {
    await workers.stop();
    await Promise.allSettled(faults);
    await auditor.drop();
    await auditor.close();
    await server.stop();
    rmSync(folder, { recursive: true });
  }
}

/** Each message is stored once, with the reply that every copy of it got right behind it. */
export function auditHistory(sent: string[], history: { content: string }[], answers: Map<string, string[]>): string[] {
  const contents = history.map(({ content }) => content);
  const problems = sent.flatMap((text) => {
    const at = contents.indexOf(text);
    if (at < 0) return `lost: ${text}`;
    if (contents.lastIndexOf(text) !== at) return `doubled: ${text}`;
    return answers.get(text).every((reply) => reply === contents[at + 1])
      ? []
      : `answered otherwise than stored: ${text}`;
  });
  return contents.length > 2 * sent.length ? [...problems, `stray messages near: ${sent[0]}`] : problems;
}

/** Each booking was made under one key of its own, with both of the notes that raced. */
export function auditBookings(refs: string[], calls: { ref: string; key: string; notes?: string[] }[]): string[] {
  return refs.flatMap((ref) => {
    const own = calls.filter((call) => call.ref === ref);
    const keys = new Set(own.map(({ key }) => key));
    if (keys.size !== 1) return `${keys.size} keys: ${ref}`;
    if (calls.some((call) => call.ref !== ref && keys.has(call.key))) return `shared key: ${ref}`;
    return own.every(({ notes = [] }) => `${notes.toSorted()}` === `${ref}-a,${ref}-b`) ? [] : `wrong notes: ${ref}`;
  });
}
