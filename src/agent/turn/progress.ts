import type { ValidationError } from "../../definition/tool.js";
import type { PhraseName } from "../../definition/wording.js";
import type { BatchError, StepRef, StoppedReason } from "../../dialogue/outcome.js";
import type { Question } from "../../dialogue/state.js";
import type { Edit } from "../../dialogue/understanding.js";

/** One thing to say. `text` is what code says when no model words it. */
export type Utterance =
  /** Word for word, always. */
  | { kind: "fixed"; text: string }
  /** A built-in sentence, which a model rewords if it is speaking anyway. */
  | { kind: "notice"; text: string; phrase?: PhraseName; field?: string }
  /** The answer to a side question, or the outcome of an approval, which only a model can give well. */
  | { kind: "aside"; text: string; isOutcome?: boolean }
  /** A step's guidance. `asks` is missing when the step only tells. */
  | { kind: "prompt"; text: string; guidance?: string; step: StepRef; asks?: string[] };

/** What a turn has done so far. It is plain JSON, so that an unfinished turn can be taken up again. */
export interface Progress {
  /** The message has been applied to the dialogue. */
  understood: boolean;
  speech: Utterance[];
  /** What ends the reply. Each walk sets it anew. */
  closing: Utterance[];
  executed: StepRef[];
  refusals: ValidationError[];
  errors: BatchError[];
  /** Where the last walk stopped. */
  stop?: StoppedReason;
  /** Outranks `stop` and any error. */
  verdict?: StoppedReason;
  completed: boolean;
  /** Why the model's message must not be shown. */
  distrust?: string;
  /** Fields whose new value was refused. Their step asks again, even if it has an older one. */
  blocked: string[];
  /** Refused edits that may pass once a step has been prepared or a loop has unlocked them. */
  held: Edit[];
  /** The step whose question this message replied to. */
  answering?: StepRef;
  /** The message did nothing for the open question. */
  missed?: boolean;
  /** The user said no to a read-back. */
  rejected?: boolean;
  /** No side effect may start in this turn. */
  holdEffects?: boolean;
  /** A hook outside any step threw, so the walk must not go on. */
  halted?: boolean;
  /** The last reply, which the user asked to hear again, and the step that was open then. */
  repeat?: { text: string; stepId?: string };
  /** A question about the message itself, asked in place of the open one. */
  clarification?: { text: string; offer?: Question["offer"] };
  /** Steps whose failed attempt has been counted. */
  counted: string[];
}

const LISTS = ["speech", "closing", "executed", "refusals", "errors", "blocked", "held", "counted"] as const;

export function startProgress(): Progress {
  return {
    understood: false,
    speech: [],
    closing: [],
    executed: [],
    refusals: [],
    errors: [],
    completed: false,
    blocked: [],
    held: [],
    counted: [],
  };
}

export function copyProgress(progress: Progress): Progress {
  const copy = { ...progress };
  for (const list of LISTS) copy[list] = [...progress[list]] as never;
  return copy;
}

/** What was thrown cannot be stored, and may hold what should not be. */
export function storableError({ details, ...error }: BatchError): BatchError {
  return error.type === "data_validation" ? { ...error, details } : error;
}
