import { WayformError } from "../errors.js";
import type { StoredState, WaitingLoop } from "./stored-state.js";
import type { Turn } from "./turn.js";

const MAX_DECIDED = 20;

/** A new message leaves waiting calls waiting, but what their loops were told is then out of date. */
export function setWaitingAside(state: StoredState): void {
  const isOpen = ({ loop }: WaitingLoop) => loop.round?.calls.some(({ outcome }) => !outcome);
  state.waiting &&= state.waiting.filter(isOpen).map((waiting) => ({ ...waiting, stale: true }));
}

/** Records a decision, and gives the loop to go on with. Throws unless the approval is still open. */
export function decide(turn: Turn, { id, approved }: { id: string; approved: boolean }): WaitingLoop | undefined {
  const { state } = turn;
  const { decided = [] } = state;
  const waiting = state.waiting?.find(({ loop }) => loop.round?.calls.some(({ approval }) => approval?.id === id));
  const { approval, outcome } = waiting?.loop.round?.calls.find((call) => call.approval?.id === id) ?? {};
  const entry = `${id} ${approved}`;
  if (approval && !outcome && (approval.approved ?? approved) === approved) {
    approval.approved = approved;
    state.decided = [...decided, entry].slice(-MAX_DECIDED);
    // A decision stands even if the reply to it fails.
    turn.effects++;
    return waiting;
  }
  // It was carried out, and only the reply to it is missing.
  if (turn.isResend && decided.includes(entry)) return waiting ?? state.waiting?.find(({ loop }) => !loop.round);
  const wasDecided = decided.some((earlier) => earlier.startsWith(`${id} `));
  throw new WayformError(
    "approval_not_pending",
    wasDecided ? "This approval was already decided." : "No such approval is waiting.",
  );
}
