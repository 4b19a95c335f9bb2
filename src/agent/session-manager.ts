import type { SessionState, SessionStatus } from "../definition/options.js";
import { isRecord, type Values } from "../definition/values.js";
import { editsFrom } from "../dialogue/collect.js";
import { reconcile } from "../dialogue/reconcile.js";
import { validationFailure } from "../dialogue/refusal.js";
import { WayformError } from "../errors.js";
import type { HistoryItem, StoredSession } from "../persistence/persistence-manager.js";
import { checkId, checkMessage } from "./input.js";
import { loadContext } from "./open-turn.js";
import type { Runtime } from "./runtime.js";
import { followCorrections, storeValues } from "./store-values.js";
import { type StoredState, statusOf, viewSession } from "./stored-state.js";
import { Turn } from "./turn.js";

/** The app's own access to sessions. It acts for any user, so check who is asking first. */
export class SessionManager<Data = Values> {
  readonly #runtime: Runtime;

  /** @internal Use `agent.sessions`. */
  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  async get(id: string): Promise<SessionState<Data> | undefined> {
    const stored = await this.#runtime.persistence.get(checkId("sessionId", id));
    return stored && this.#view(stored)[0];
  }

  /** Oldest first. */
  async history(id: string, options: { before?: number; limit?: number } = {}): Promise<HistoryItem[]> {
    return this.#runtime.persistence.history(checkId("sessionId", id), options);
  }

  async list(
    query: { userId?: string; status?: SessionStatus; after?: string; limit?: number } = {},
  ): Promise<SessionState<Data>[]> {
    return (await this.#runtime.persistence.list(query)).flatMap((stored) => this.#view(stored));
  }

  /** Stores all of the values or, if one is refused, none. `undefined` clears a field. */
  update(id: string, data: Partial<Data>): Promise<SessionState<Data>> {
    return this.#edit(id, async (turn) => {
      if (!isRecord(data)) throw new WayformError("invalid_input", "`data` must be an object.");
      await loadContext(turn);
      const before = turn.data;
      const { changed, refusals } = await storeValues(turn, editsFrom(data), "app");
      const failure =
        refusals.length > 0
          ? validationFailure(refusals, (field) => turn.secrets.isSensitive(field))
          : turn.progress.errors[0];
      if (failure) throw new WayformError("invalid_data", failure.message, { cause: failure.details });
      await followCorrections(turn, changed, before);
    });
  }

  /** Records what a person replied while the session is handed off. */
  addReply(id: string, content: string): Promise<SessionState<Data>> {
    return this.#edit(id, async (turn) => [
      { role: "assistant", content: turn.secrets.mask(checkMessage(content, this.#runtime.limits)) },
    ]);
  }

  /** Ends a hand-off. The bot answers the next message, or at once if `respond` is called without one. */
  handBack(id: string): Promise<SessionState<Data>> {
    return this.#edit(id, async (turn) => {
      delete turn.dialogue.handoff;
    });
  }

  async delete(id: string): Promise<void> {
    await this.#runtime.persistence.delete(checkId("sessionId", id));
  }

  async #edit(id: string, change: (turn: Turn) => Promise<HistoryItem[] | void>): Promise<SessionState<Data>> {
    const sessionId = checkId("sessionId", id);
    const held = await this.#runtime.persistence.take(sessionId, { asOperator: true });
    try {
      const turn = new Turn(this.#runtime, held, { sessionId });
      const messages = (await change(turn)) ?? [];
      await held.commit({ state: turn.state, status: statusOf(turn.state), messages });
      return viewSession(held, turn.state, turn.definition) as SessionState<Data>;
    } finally {
      await held.release();
    }
  }

  #view(stored: StoredSession<StoredState>): SessionState<Data>[] {
    if (!stored.state) return [];
    const { definition } = this.#runtime;
    reconcile(stored.state.dialogue, definition);
    return [viewSession(stored, stored.state, definition) as SessionState<Data>];
  }
}
