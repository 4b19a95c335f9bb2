import { WayformError } from "../errors.js";
import type { PersistenceAdapter, SessionQuery, SessionRecord } from "./adapter.js";
import { MemoryAdapter } from "./memory-adapter.js";

export interface PersistenceOptions {
  /** Default: a `MemoryAdapter`. */
  adapter?: PersistenceAdapter;
}

/** One message of a conversation. */
export interface HistoryItem {
  role: "user" | "assistant";
  content: string;
  /** Set on a reply that was stopped before its end. */
  interrupted?: boolean;
}

export interface StoredSession<State> {
  id: string;
  userId?: string;
  /** Missing until the session's first save. */
  state?: State;
  /** How many history items it has. */
  length: number;
  createdAt: number;
  updatedAt: number;
}

export interface SessionChange<State> {
  state: State;
  status: string;
  messages?: readonly HistoryItem[];
  /** The answer that a resend of this `messageId` gets. Needs at least one message. */
  receipt?: { messageId: string; result: unknown };
}

/** A session that this worker alone may write, until `commit` or `release`. */
export interface HeldSession<State> extends StoredSession<State> {
  /** The latest history items, oldest first. */
  tail: HistoryItem[];
  /** The stored answer to the `messageId`, if it was seen before. */
  receipt?: unknown;
  /** The session had been idle for too long, so `state` and `tail` start empty. */
  expired?: boolean;
  /** Saves and keeps the session. */
  save(change: SessionChange<State>): Promise<void>;
  /** Saves and lets go, in one write. */
  commit(change: SessionChange<State>): Promise<void>;
  /** Lets go without saving. Never throws, and does nothing after `commit`. */
  release(): Promise<void>;
}

export interface TakeOptions {
  userId?: string;
  /** For the app's own calls, which act on any user's session and never open one. */
  asOperator?: boolean;
  messageId?: string;
  tail?: number;
  signal?: AbortSignal;
}

/** Gives turns one session at a time, over any adapter. */
export class PersistenceManager<State = unknown> {
  readonly #adapter: PersistenceAdapter;
  readonly #queues = new Map<string, Promise<void>>();

  constructor(
    options: PersistenceOptions = {},
    private readonly now: () => Date = () => new Date(),
  ) {
    this.#adapter = options.adapter ?? new MemoryAdapter();
  }

  async take(id: string, options: TakeOptions = {}): Promise<HeldSession<State>> {
    const earlier = this.#queues.get(id);
    let leave = () => {};
    const mine = new Promise<void>((resolve) => {
      leave = resolve;
    });
    this.#queues.set(id, mine);
    const release = async () => {
      if (this.#queues.get(id) === mine) this.#queues.delete(id);
      leave();
    };
    await earlier;
    try {
      const found = await this.#adapter.read(id, { tail: options.tail ?? 0, messageId: options.messageId });
      if (!found && options.asOperator) throw new WayformError("session_not_found", `There is no session "${id}".`);
      const now = this.now().getTime();
      const session: StoredSession<State> = found
        ? open(found.record)
        : { id, userId: options.userId, length: 0, createdAt: now, updatedAt: now };
      if (!options.asOperator && session.userId !== options.userId) {
        throw new WayformError("forbidden", "This session belongs to another user.");
      }
      let { length } = session;
      let version = found?.record.version ?? null;
      const save = async ({ state, status, messages = [], receipt }: SessionChange<State>) => {
        const append = messages.map((item, index) => {
          const answered = index === messages.length - 1 ? receipt : undefined;
          const body = JSON.stringify({ item });
          return {
            seq: ++length,
            messageId: answered?.messageId ?? null,
            body,
            receipt: answered ? JSON.stringify(answered.result) : null,
          };
        });
        const body = JSON.stringify({ state, length, createdAt: session.createdAt });
        const updatedAt = this.now().getTime();
        const expected = version;
        version = crypto.randomUUID();
        const record = { id, version, leasedUntil: 0, userId: session.userId ?? null, status, updatedAt, body };
        if (!(await this.#adapter.write({ record, expected, append }))) {
          throw new WayformError("lease_lost", "Another worker wrote this session.", { retryable: true });
        }
      };
      return {
        ...session,
        tail: found?.tail.map((item) => JSON.parse(item.body).item) ?? [],
        receipt: found?.receipt && JSON.parse(found.receipt),
        save,
        commit: (change) => save(change).finally(release),
        release,
      };
    } catch (error) {
      await release();
      throw error;
    }
  }

  async get(id: string): Promise<StoredSession<State> | undefined> {
    const found = await this.#adapter.read(id, { tail: 0 });
    return found && open(found.record);
  }

  async history(id: string, { before = 2 ** 31 - 1, limit = 1000 } = {}): Promise<HistoryItem[]> {
    return (await this.#adapter.history(id, { first: 1, last: before - 1 }))
      .slice(-limit)
      .map((item) => JSON.parse(item.body).item);
  }

  async list(query: Partial<SessionQuery> = {}): Promise<StoredSession<State>[]> {
    return (await this.#adapter.list({ limit: 100, ...query })).map((record) => open(record));
  }

  async delete(id: string): Promise<void> {
    await this.#adapter.delete(id);
  }
}

function open<State>({ id, userId, updatedAt, body }: SessionRecord): StoredSession<State> {
  return { id, userId: userId ?? undefined, updatedAt, ...JSON.parse(body) };
}
