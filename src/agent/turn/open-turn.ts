import { isRecord } from "../../definition/values.js";
import { storeFromCode } from "../message/store-values.js";
import type { Turn } from "./turn.js";

export async function loadContext(turn: Turn): Promise<void> {
  const { context, contextProvider } = turn.runtime.options;
  const { id: sessionId, userId } = turn.held;
  const base = contextProvider ? await contextProvider({ sessionId, userId }) : context;
  turn.context = { ...base, ...turn.state.context, ...turn.input.context };
}

/** Builds the turn's context, and gives a new session its initial data. Throws what the developer's code throws. */
export async function openTurn(turn: Turn): Promise<void> {
  const { hooks, initialData } = turn.runtime.options;
  await loadContext(turn);
  const added = await hooks?.beforeRespond?.(turn.context);
  if (isRecord(added)) turn.context = { ...turn.context, ...added };
  if (turn.dialogue.opened) return;
  turn.dialogue.opened = true;
  await storeFromCode(turn, { ...initialData, ...turn.data });
}
