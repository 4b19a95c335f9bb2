import type { BatchErrorType, StoppedReason } from "../../dialogue/outcome.js";
import { validationFailure } from "../../dialogue/refusal.js";
import { recordOf } from "../../tools/tool-loop.js";
import { usageOf } from "../model/model-call.js";
import type { AgentResponse, ResponseMetadata } from "../response.js";
import { viewSession } from "./stored-state.js";
import type { Turn } from "./turn.js";

export interface TurnEnd {
  response: AgentResponse;
  metadata: ResponseMetadata;
}

/** Errors from the gravest down, each with the stop reason that it sets. */
const RANKS: [BatchErrorType, StoppedReason?][] = [
  ["run", "run_error"],
  ["prepare_hook", "prepare_error"],
  ["data_validation", "validation_error"],
  ["finalize_hook"],
  ["llm_call"],
  ["pre_extraction"],
];

export function resultOf(turn: Turn): AgentResponse {
  const { progress, dialogue, state } = turn;
  const refused =
    progress.refusals.length > 0 && validationFailure(progress.refusals, (field) => turn.secrets.isSensitive(field));
  const errors = refused ? [...progress.errors, refused] : progress.errors;
  const [type, reason] = RANKS.find(([rank]) => errors.some((error) => error.type === rank)) ?? [];
  // The last of its type: for a circle of failures, that is the one that names the steps.
  const error = errors.findLast(
    (candidate) => candidate.type === (progress.verdict === "llm_error" ? "llm_call" : type),
  );
  const { id, userId, createdAt } = turn.held;
  const session = viewSession(
    { id, userId, createdAt, updatedAt: turn.runtime.now().getTime() },
    state,
    turn.definition,
  );
  const asking = progress.verdict === "awaiting_approval" ? undefined : session.asking;
  const { transcript } = turn;
  const waitingRound = progress.verdict === "awaiting_approval" ? state.waiting?.at(-1)?.loop.round : undefined;
  const settled = (waitingRound?.calls ?? []).filter(({ outcome }) => outcome).map(recordOf);
  return {
    message: turn.speaker.message,
    session,
    stoppedReason: progress.verdict ?? reason ?? progress.stop ?? (dialogue.active ? "needs_input" : "no_route"),
    executedSteps: progress.executed,
    isRouteComplete: progress.completed,
    ...(asking && { asking }),
    toolCalls: [...transcript.rounds.flatMap((round) => round.calls), ...settled],
    ...((transcript.rounds.length > 0 || transcript.limitReached) && { toolTranscript: transcript }),
    ...(session.approvals && { approvals: session.approvals }),
    ...(turn.sources?.length && { sources: turn.sources }),
    usage: usageOf(turn),
    ...(turn.held.expired && { expired: true }),
    ...(error && { error }),
  };
}

export function metadataOf({ usage, stoppedReason }: AgentResponse, model?: string): ResponseMetadata {
  const finishReason =
    stoppedReason === "llm_error" ? "error" : stoppedReason === "awaiting_approval" ? "tool_calls" : "stop";
  return { ...(model !== undefined && { model }), tokensUsed: usage.input + usage.output, finishReason };
}
