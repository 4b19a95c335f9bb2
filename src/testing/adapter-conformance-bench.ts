import assert from "node:assert/strict";
import { copyJson } from "../definition/values.js";
import type {
  HistoryRecord,
  NewHistoryRecord,
  PersistenceAdapter,
  SessionQuery,
  SessionRecord,
} from "../persistence/adapter.js";

/** Compares as JSON, since a driver's rows may have any prototype. */
export function same(actual: unknown, expected: unknown, what?: string): void {
  assert.deepEqual(copyJson({ [what ?? "result"]: actual }), copyJson({ [what ?? "result"]: expected }));
}

/** Items `first` to `last`. Every second one answers the message `m<seq>`. */
export function items(first: number, last: number, label = "item"): NewHistoryRecord[] {
  return Array.from({ length: last - first + 1 }, (_, index) => {
    const seq = first + index;
    const answers = seq % 2 === 0;
    const receipt = answers ? `${label} receipt ${seq}` : null;
    return { seq, body: `${label} ${seq}`, messageId: answers ? `m${seq}` : null, receipt };
  });
}

export function asRead(written: readonly HistoryRecord[]): HistoryRecord[] {
  return written.map(({ seq, body }) => ({ seq, body }));
}

/** Two workers' adapters on one store, and names that no other test uses. */
export class Bench {
  readonly #prefix = crypto.randomUUID().slice(0, 8);
  readonly #ids = new Set<string>();

  constructor(
    readonly adapter: PersistenceAdapter,
    readonly other: PersistenceAdapter,
  ) {}

  name(name: string): string {
    return this.#prefix + name;
  }

  /** A record that is not stored yet. */
  record(name = "s", fields: Partial<SessionRecord> = {}): SessionRecord {
    const defaults = { userId: null, status: "active", updatedAt: 1_800_000_000_123, leasedUntil: 0, body: "{}" };
    const record = { id: this.name(name), version: crypto.randomUUID(), ...defaults, ...fields };
    this.#ids.add(record.id);
    return record;
  }

  async create(
    name = "s",
    fields: Partial<SessionRecord> = {},
    append: NewHistoryRecord[] = [],
  ): Promise<SessionRecord> {
    const record = this.record(name, fields);
    assert.equal(await this.adapter.write({ record, expected: null, append }), true, `creating ${record.id}`);
    return record;
  }

  async update(
    from: SessionRecord,
    fields: Partial<SessionRecord> = {},
    append: NewHistoryRecord[] = [],
  ): Promise<SessionRecord> {
    const record = { ...from, version: crypto.randomUUID(), ...fields };
    assert.equal(await this.adapter.write({ record, expected: from.version, append }), true, `updating ${record.id}`);
    return record;
  }

  /** A session that grew by two items at a time. */
  async grow(length: number): Promise<SessionRecord> {
    let record = await this.create();
    for (let seq = 1; seq < length; seq += 2) record = await this.update(record, {}, items(seq, seq + 1));
    return record;
  }

  /** Checks all that the other worker sees of a session. */
  async expectStored(record: SessionRecord, history: readonly HistoryRecord[]): Promise<void> {
    same(await this.other.read(record.id, { tail: 10_000 }), { record, tail: asRead(history) }, "read");
    same(await this.other.history(record.id, { first: 1, last: 10_000 }), asRead(history), "history");
  }

  async receipt(id: string, messageId: string): Promise<string | undefined> {
    return (await this.other.read(id, { tail: 0, messageId }))?.receipt;
  }

  /** Pages through a listing, and gives the names of this test's sessions in it. */
  async listed(query: Partial<SessionQuery>): Promise<string[]> {
    const { limit = 500 } = query;
    const ids: string[] = [];
    for (let isFull = true; isFull; ) {
      const page = await this.other.list({ ...query, limit, after: ids.at(-1) });
      assert.ok(page.length <= limit, "a page is longer than its limit");
      assert.ok(!page.some(({ id }) => ids.includes(id)), "a session is on two pages");
      ids.push(...page.map(({ id }) => id));
      isFull = page.length === limit;
    }
    return ids.filter((id) => this.#ids.has(id)).map((id) => id.slice(this.#prefix.length));
  }

  async clean(): Promise<void> {
    await Promise.allSettled([...this.#ids].map(async (id) => this.adapter.delete(id)));
  }
}
