import type { ToolList } from "../../definition/options.js";
import { fieldOf } from "../../dialogue/collect.js";
import { hasAside } from "../../dialogue/understanding.js";
import { ANY_STEP, type AnswerHead } from "../../understanding/answer-parser.js";
import type { Instructions } from "../../understanding/instructions.js";
import { applyUnderstanding } from "../message/apply-understanding.js";
import { advance } from "../steps/advance.js";
import { runnerOf } from "../steps/tool-context.js";
import type { Utterance } from "../turn/progress.js";
import type { Turn } from "../turn/turn.js";
import { findUnseen } from "./briefing.js";
import { gatherEvidence } from "./evidence.js";
import { composeSpeech, wantsModel } from "./speech.js";

export interface GateOptions {
  purpose: "understand" | "word";
  instructions: Instructions;
  /** The varying lines of the request; missing when the request was made in an earlier turn. */
  shown?: string[];
  /** The data when the request was written. */
  data: unknown;
  /** The request was written before messages that have come since. */
  stale?: boolean;
}

export type Ruling =
  /** A side effect is next, and waits for the answer to end well. */
  | { kind: "paused" }
  | { kind: "release"; speech: Utterance[] }
  | { kind: "drop"; reason?: string }
  /** The model chose a route whose steps it has not seen. */
  | { kind: "reread" };

/** The tools that may run where the conversation now stands. */
export function toolsInScope(turn: Turn): ToolList {
  const { route, progress } = turn;
  const run = turn.dialogue.active;
  const spoken = progress.speech.flatMap((said) => (said.kind === "prompt" && said.guidance ? said.step : []));
  const refs = run ? [...spoken, { routeId: run.routeId, id: run.question?.stepId ?? run.cursor }] : spoken;
  const steps = refs.flatMap(({ routeId, id }) => turn.definition.routes.get(routeId)?.getStep(id) ?? []);
  const ofSteps = steps.flatMap((step) => (step.task ? [] : (step.tools ?? [])));
  return [...(turn.runtime.options.tools ?? []), ...(route?.options.tools ?? []), ...ofSteps];
}

/** Stands between one model answer and the user: applies its head, and rules on its message. */
export class Gate {
  private isApplied = false;
  private ruling?: Ruling;

  constructor(
    private readonly turn: Turn,
    private readonly options: GateOptions,
  ) {}

  async rule(head: AnswerHead, { isComplete }: { isComplete: boolean }): Promise<Ruling> {
    if (!this.ruling || (this.ruling.kind === "paused" && isComplete))
      this.ruling = await this.decide(head, isComplete);
    return this.ruling;
  }

  private async decide(head: AnswerHead, mayAct: boolean): Promise<Ruling> {
    const { turn } = this;
    const { purpose, instructions, data, stale, shown } = this.options;
    const isReading = purpose === "understand" && !stale;
    if (isReading && !this.isApplied) {
      this.isApplied = true;
      const { asking: _asking, ...understanding } = head;
      const wasUnderstood = turn.progress.understood;
      await applyUnderstanding(turn, understanding, "model");
      const isUnseen = turn.route && !instructions.detailed.includes(turn.route);
      if (isUnseen && !wasUnderstood && head.route === turn.route?.id) return { kind: "reread" };
      if (hasAside(head) && !turn.sources) await this.searchAfterAll();
    }
    if (purpose === "understand" && stale && !this.isApplied) {
      // An old message may still fill what is empty, but changes and confirms nothing.
      this.isApplied = turn.progress.understood = true;
      const edits = head.edits.filter((edit) => turn.data[fieldOf(edit, turn.definition.fields)] === undefined);
      if (turn.route && edits.length > 0) await applyUnderstanding(turn, { edits }, "model");
    }
    const asked = turn.dialogue.active?.question?.stepId;
    const mustWalk = purpose === "understand" || shown === undefined || data !== turn.data;
    if (mustWalk && !(await advance(turn, { mayAct }))) return { kind: "paused" };

    const speech = await composeSpeech(turn);
    if (!wantsModel(speech)) return { kind: "drop" };
    const chosen = turn.dialogue.handoff ? undefined : turn.dialogue.active?.question?.stepId;
    const claimed = purpose === "word" && !stale ? asked : (head.asking ?? undefined);
    const isRight = claimed === ANY_STEP || claimed === chosen || turn.dialogue.handoff;
    const reason =
      turn.progress.distrust ??
      (isRight ? undefined : `the model asked "${claimed ?? "nothing"}" where code chose "${chosen ?? "nothing"}"`) ??
      (isReading ? await this.findGap(speech) : undefined);
    return reason ? { kind: "drop", reason } : { kind: "release", speech };
  }

  private async searchAfterAll(): Promise<void> {
    await gatherEvidence(this.turn);
    if (this.turn.sources?.length) this.turn.distrust("the side question needed documents");
  }

  /** What the model lacked when it wrote its message. */
  private async findGap(speech: readonly Utterance[]): Promise<string | undefined> {
    const { turn } = this;
    const { instructions, shown = [] } = this.options;
    if (turn.route && !instructions.detailed.includes(turn.route))
      return `the model had not seen route "${turn.route.id}"`;
    const unseen = await findUnseen(turn, speech, shown);
    if (unseen) return `the model had not seen "${unseen}"`;
    const { outOfScope, manager } = runnerOf(turn);
    if (outOfScope.size === 0) return undefined;
    const { tools } = await manager.open(toolsInScope(turn), turn.signal, () => {});
    const wanted = [...outOfScope].find((name) => tools.has(name));
    return wanted && `the tool "${wanted}" has only now come into scope`;
  }
}
