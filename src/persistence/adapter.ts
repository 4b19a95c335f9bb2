/** A session's row. An adapter stores it as given and never looks inside `body`. */
export interface SessionRecord {
  id: string;
  /** Rises by one with every write, from 1. */
  version: number;
  userId: string | null;
  status: string;
  /** Milliseconds since 1970. */
  updatedAt: number;
  body: string;
}

/** One item of a session's append-only history. */
export interface HistoryRecord {
  /** Rises by one within a session, from 1. */
  seq: number;
  /** The `messageId` that this item answers. At most one item of a session has it. */
  messageId: string | null;
  body: string;
}

export interface SessionSnapshot {
  record: SessionRecord;
  /** The last `tail` items, oldest first. */
  tail: HistoryRecord[];
  /** The item with the `messageId` that was asked for. */
  answer?: HistoryRecord;
}

export interface SessionQuery {
  userId?: string;
  status?: string;
  updatedBefore?: number;
  /** Only ids after this one, in the store's own order of ids. */
  after?: string;
  limit: number;
}

/** A store for sessions. Leases, retries and format versions are `PersistenceManager`'s work. */
export interface PersistenceAdapter {
  read(id: string, options: { tail: number; messageId?: string }): Promise<SessionSnapshot | undefined>;
  /**
   * Stores the record and appends the items, all or nothing, if the stored version is
   * `record.version - 1` (for version 1: if there is no such session). Gives whether it did.
   */
  write(record: SessionRecord, append: readonly HistoryRecord[]): Promise<boolean>;
  /** The last `limit` items with `seq` below `before`, oldest first. */
  history(id: string, options: { before: number; limit: number }): Promise<HistoryRecord[]>;
  /** Matching sessions, ordered by id. */
  list(query: SessionQuery): Promise<SessionRecord[]>;
  /** Removes the session and its history. */
  delete(id: string): Promise<void>;
}
