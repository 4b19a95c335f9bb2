import { omit, pick } from "../../definition/values.js";
import type { HeldSession } from "../../persistence/persistence-manager.js";
import type { Runtime } from "../runtime.js";
import { storableError } from "./progress.js";
import type { TurnEnd } from "./result.js";
import type { StoredState } from "./stored-state.js";
import type { Turn } from "./turn.js";

/** The answer as it is kept for a resend. It lives in the history, so it holds no sensitive value. */
export function toReceipt(turn: Turn, { response, metadata }: TurnEnd): TurnEnd {
  const { session, error, ...rest } = response;
  const data = omit(session.data, turn.runtime.sensitiveFields);
  const kept = turn.secrets.maskAll({ ...rest, ...(error && { error: storableError(error) }) });
  return { response: { ...kept, session: { ...session, data } }, metadata };
}

/** The first answer, with the sensitive values filled in as they are now. */
export async function fromReceipt(runtime: Runtime, held: HeldSession<StoredState>): Promise<TurnEnd> {
  const first = held.receipt as TurnEnd;
  const stored = runtime.sensitiveFields.length > 0 ? await runtime.persistence.get(held.id) : undefined;
  Object.assign(first.response.session.data, pick(stored?.state?.dialogue.data ?? {}, runtime.sensitiveFields));
  return first;
}
