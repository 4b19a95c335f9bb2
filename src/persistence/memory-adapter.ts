import type { HistoryRecord, PersistenceAdapter, SessionQuery, SessionRecord, SessionSnapshot } from "./adapter.js";

interface Stored {
  record: SessionRecord;
  history: HistoryRecord[];
  answers: Map<string, HistoryRecord>;
}

/** Keeps sessions in this process. */
export class MemoryAdapter implements PersistenceAdapter {
  readonly #sessions = new Map<string, Stored>();

  async read(id: string, options: { tail: number; messageId?: string }): Promise<SessionSnapshot | undefined> {
    const stored = this.#sessions.get(id);
    if (!stored) return undefined;
    const answer = options.messageId === undefined ? undefined : stored.answers.get(options.messageId);
    return { record: stored.record, tail: options.tail > 0 ? stored.history.slice(-options.tail) : [], answer };
  }

  async write(record: SessionRecord, append: readonly HistoryRecord[]): Promise<boolean> {
    const stored = this.#sessions.get(record.id);
    if ((stored?.record.version ?? 0) !== record.version - 1) return false;
    const { history = [], answers = new Map() } = stored ?? {};
    for (const item of append) {
      history.push(item);
      if (item.messageId !== null) answers.set(item.messageId, item);
    }
    this.#sessions.set(record.id, { record, history, answers });
    return true;
  }

  async history(id: string, { before, limit }: { before: number; limit: number }): Promise<HistoryRecord[]> {
    return (this.#sessions.get(id)?.history ?? []).filter((item) => item.seq < before).slice(-limit);
  }

  async list({ userId, status, updatedBefore = Infinity, after = "", limit }: SessionQuery): Promise<SessionRecord[]> {
    return [...this.#sessions.values()]
      .map((stored) => stored.record)
      .filter((record) => record.id > after && record.updatedAt < updatedBefore)
      .filter((record) => (userId ?? record.userId) === record.userId && (status ?? record.status) === record.status)
      .sort((a, b) => (a.id < b.id ? -1 : 1))
      .slice(0, limit);
  }

  async delete(id: string): Promise<void> {
    this.#sessions.delete(id);
  }
}
