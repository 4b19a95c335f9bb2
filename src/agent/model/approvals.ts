import { fingerprint } from "../../definition/values.js";
import { forgetReadBack } from "../../dialogue/route-runs.js";
import type { Visit } from "../../dialogue/state.js";
import { WayformError } from "../../errors.js";
import type { StoredState, WaitingLoop } from "../turn/stored-state.js";
import type { Turn } from "../turn/turn.js";

const MAX_DECIDED = 20;

function askedVisit({ dialogue: { active } }: StoredState): Visit | undefined {
  return active?.question && active.visits[active.question.stepId];
}

/** Stores a loop that waits. The read-back goes with it, so that a yes to the wait itself confirms nothing. */
export function park(turn: Turn, waiting: WaitingLoop): void {
  const { state } = turn;
  state.waiting = [
    ...(state.waiting ?? []),
    {
      routeId: turn.route?.id,
      ...waiting,
      basis: fingerprint(turn.data),
      shown: waiting.stale ? undefined : askedVisit(state)?.shown,
      slots: Object.keys(turn.ledger),
    },
  ];
  forgetReadBack(state.dialogue);
}

/** Drops the calls of the route that is being left or, with none active, all of them. Gives whether there were any. */
export function dropWaiting({ state, route }: Turn): boolean {
  const count = state.waiting?.length ?? 0;
  state.waiting &&= state.waiting.filter(({ routeId }) => route && routeId !== route.id);
  return (state.waiting?.length ?? 0) < count;
}

/** Once the model has answered for its writes, only those of waiting loops can still be asked for again. */
export function closeLedger({ state, ledger }: Turn): void {
  const open = (state.waiting ?? []).flatMap(({ slots }) => slots ?? []);
  state.ledger = Object.fromEntries(Object.entries(ledger).filter(([slot]) => open.includes(slot)));
}

/** Another turn leaves waiting calls waiting, but what their loops were told is then out of date. */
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
  if (waiting && approval && !outcome && (approval.approved ?? approved) === approved) {
    approval.approved = approved;
    state.decided = [...decided, entry].slice(-MAX_DECIDED);
    // A decision stands even if the reply to it fails.
    turn.effects++;
    waiting.stale ||= waiting.basis !== fingerprint(turn.data);
    const visit = askedVisit(state);
    if (visit && !waiting.stale) visit.shown = waiting.shown;
    turn.progress.speech.push({
      kind: "aside",
      text: turn.wording.say(approved ? "approved" : "declined"),
      isOutcome: true,
    });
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
