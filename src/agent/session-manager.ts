import type { SessionState, SessionStatus } from "../definition/options.js";
import { isRecord, type Values } from "../definition/values.js";
import { editsFrom } from "../dialogue/collect.js";
import { reconcile } from "../dialogue/reconcile.js";
import { validationFailure } from "../dialogue/refusal.js";
import { WayformError } from "../errors.js";
import type {
  HistoryItem,
  HistoryPage,
  PagedHistoryItem,
  SessionFilter,
  StoredSession,
} from "../persistence/session.js";
import { followCorrections, storeValues } from "./message/store-values.js";
import type { Runtime } from "./runtime.js";
import { effectInputs } from "./steps/step-effects.js";
import { checkMessage } from "./turn/input.js";
import { loadContext } from "./turn/open-turn.js";
import { type StoredState, statusOf, viewSession } from "./turn/stored-state.js";
import { Turn } from "./turn/turn.js";

const STATUSES: readonly SessionStatus[] = ["active", "idle", "handoff", "awaiting_approval"];

/** The app's own access to sessions. It acts for any user, so check who is asking first. */
export class SessionManager<Data = Values> {
  readonly #runtime: Runtime;

  /** @internal Use `agent.sessions`. */
  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  /** The session as last saved, or nothing if there is none or it has expired. Never waits for a turn. */
  async get(id: string): Promise<SessionState<Data> | undefined> {
    const stored = await this.#runtime.persistence.get(id);
    return stored && this.#view(stored);
  }

  /** The whole conversation, oldest first. Empty if there is no such session. */
  history(id: string): Promise<HistoryItem[]>;
  /** The last `limit` messages before a position, oldest first. */
  history(id: string, page: HistoryPage): Promise<PagedHistoryItem[]>;
  async history(id: string, page?: HistoryPage): Promise<HistoryItem[]> {
    const items = await this.#runtime.persistence.history(id, page);
    return page ? items : items.map(({ position: _position, ...item }) => item);
  }

  /** One page of sessions, in the order of their ids. For the next, pass the last id as `after`. */
  async list(filter: SessionFilter<SessionStatus> = {}): Promise<SessionState<Data>[]> {
    if (filter?.status !== undefined && !STATUSES.includes(filter.status)) {
      throw new WayformError("invalid_input", `\`status\` must be one of: ${STATUSES.join(", ")}.`);
    }
    return (await this.#runtime.persistence.list(filter)).map((stored) => this.#view(stored));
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
      checkNoPendingRun(turn, before);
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

  /** Removes the session and its history, even if it cannot be read. A turn that holds it ends with `lease_lost`. */
  delete(id: string): Promise<void> {
    return this.#runtime.persistence.delete(id);
  }

  /** Removes all of a user's sessions, expired ones included. Gives how many. */
  deleteUser(userId: string): Promise<number> {
    return this.#runtime.persistence.deleteUser(userId);
  }

  /** Removes the sessions that have been idle for longer than `idleMs` (default: `idleTimeoutMs`). Gives how many. */
  purge(options?: { idleMs?: number }): Promise<number> {
    return this.#runtime.persistence.purge(options);
  }

  async #edit(sessionId: string, change: (turn: Turn) => Promise<HistoryItem[] | void>): Promise<SessionState<Data>> {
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

  #view(stored: StoredSession<StoredState>): SessionState<Data> {
    const { definition } = this.#runtime;
    const state = stored.state as StoredState;
    reconcile(state.dialogue, definition);
    return viewSession(stored, state, definition) as SessionState<Data>;
  }
}

/** A `run` whose outcome is unknown is retried under its key, so what it was given must stay as it was. */
function checkNoPendingRun({ route, dialogue, data }: Turn, before: Values): void {
  for (const [stepId, visit] of Object.entries(dialogue.active?.visits ?? {})) {
    const step = visit.attempt?.pending && route?.getStep(stepId);
    if (!route || !step || effectInputs(route, step, data) === effectInputs(route, step, before)) continue;
    throw new WayformError(
      "invalid_data",
      `The run of step "${stepId}" was interrupted with these values. Call \`respond\` to finish it first.`,
    );
  }
}
