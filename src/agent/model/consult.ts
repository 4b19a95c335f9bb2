import type { ToolList } from "../../definition/options.js";
import { ProviderError } from "../../providers/provider-error.js";
import type { LoopState } from "../../tools/loop-types.js";
import { owedChecks } from "../../tools/round-scope.js";
import { type RoundReply, type RoundRequest, runToolLoop, startLoop } from "../../tools/tool-loop.js";
import { AnswerParser } from "../../understanding/answer-parser.js";
import type { Instructions } from "../../understanding/instructions.js";
import { stateMessage } from "../../understanding/situation.js";
import type { ModelRole } from "../agent-options.js";
import { runnerOf } from "../steps/tool-context.js";
import type { WaitingLoop } from "../turn/stored-state.js";
import type { Turn } from "../turn/turn.js";
import { park } from "./approvals.js";
import { briefToUnderstand, briefToWord } from "./briefing.js";
import { hasStrongEvidence } from "./evidence.js";
import { Gate, type GateOptions, type Ruling, toolsInScope } from "./gate.js";
import { callModel, roleFor, withAnswerRetries } from "./model-call.js";
import { aroundModel, composeSpeech } from "./speech.js";

/** `blank` is a message with no words; `unanswered` a model that would only call tools. */
export type Consulted = "spoken" | "dropped" | "blank" | "reread" | "waiting" | "unanswered";

const ROUNDS_WITH_STRONG_EVIDENCE = 3;
const MAX_WAITING_LOOPS = 10;

const offers = new WeakMap<Instructions, ToolList>();

/** Every tool of the routes that the model can see, so that the list does not change from step to step. */
function toolsOnOffer(turn: Turn, instructions: Instructions): ToolList {
  const known = offers.get(instructions);
  if (known) return known;
  const routes = instructions.detailed;
  const steps = routes.flatMap((route) => route.getAllSteps()).filter((step) => !step.task);
  const owners = [turn.runtime.options, ...routes.map((route) => route.options), ...steps];
  const offer = owners.flatMap(({ tools }) => tools ?? []);
  offers.set(instructions, offer);
  return offer;
}

/** Asks the model, with its tools, and says its message if the gate lets it through. */
export async function consult(turn: Turn, purpose: WaitingLoop["purpose"], resumed?: WaitingLoop): Promise<Consulted> {
  const { runtime, state } = turn;
  const instructions = runtime.instructions.for(turn.route, {
    isChosen: purpose === "understand" && turn.progress.understood,
  });
  const brief = async () =>
    purpose === "understand" ? briefToUnderstand(turn, instructions) : briefToWord(turn, await composeSpeech(turn));
  const briefing = resumed ? undefined : await brief();
  const loop: LoopState = resumed?.loop ?? startLoop(briefing?.messages ?? []);
  // Whatever was held against an earlier message, this call is told the real state.
  if (purpose === "word") delete turn.progress.distrust;
  const run = turn.dialogue.active;
  const step = run && turn.route?.getStep(run.question?.stepId ?? run.cursor);
  // A task's model is for the task alone.
  const role = roleFor(turn, step?.task ? undefined : step);
  const gate = { purpose, instructions, shown: briefing?.shown, data: turn.data, stale: resumed?.stale };
  const isStrong = hasStrongEvidence(turn);
  const { maxToolRounds } = runtime.limits;
  const runner = runnerOf(turn);
  let outcome: Consulted = "unanswered";
  const end = await runToolLoop(runner, loop, {
    system: instructions.system,
    offered: toolsOnOffer(turn, instructions),
    allowed: toolsInScope(turn),
    withhold: (tool) => runtime.effectTools.has(tool) || (isStrong && tool.search === true),
    maxRounds: isStrong ? Math.min(maxToolRounds, ROUNDS_WITH_STRONG_EVIDENCE) : maxToolRounds,
    // After a cancel or a hand-off, and once the limit is hit, the model only speaks.
    forbidCalls: turn.transcript.limitReached || turn.progress.holdEffects === true || turn.dialogue.handoff === true,
    canWait: resumed !== undefined || (state.waiting?.length ?? 0) < MAX_WAITING_LOOPS,
    note: (text) => stateMessage([text]),
    ask: async (request) => {
      // A decision is carried out during a hand-off, but the bot stays silent.
      if (resumed && turn.dialogue.handoff) return { text: "", toolCalls: [] };
      if (request.mayFinish && owedChecks(loop).length > 0) turn.progress.holdEffects = true;
      // A refused tool update has gone back to the model, which has now seen it.
      if (loop.rounds > 0 && !turn.progress.understood && turn.progress.speech.length === 0)
        delete turn.progress.distrust;
      const [reply, consulted] = await askOnce(turn, role, request, gate);
      outcome = consulted;
      return reply;
    },
  });
  state.waiting &&= state.waiting.filter((waiting) => waiting !== resumed);
  if (end === "waiting") park(turn, resumed ?? { loop, purpose });
  return end === "answered" ? outcome : end;
}

/** One round. What an answer did to the dialogue is undone if it breaks off or turns into tool calls. */
async function askOnce(
  turn: Turn,
  role: ModelRole,
  { instructions: fromSources, mayFinish, mayStream, ...round }: RoundRequest,
  options: GateOptions,
): Promise<[RoundReply, Consulted]> {
  const { instructions, purpose } = options;
  const { speaker } = turn;
  const request = { system: [instructions.system, ...fromSources].join("\n\n"), schema: instructions.schema, ...round };
  const headKeys =
    purpose === "understand" ? (instructions.schema.required ?? []).filter((key) => key !== "message") : [];
  const restore = turn.snapshot();
  const undo = () => {
    restore();
    return speaker.retract();
  };

  const attempt = async (): Promise<[RoundReply, Consulted]> => {
    const parser = new AnswerParser(headKeys);
    const gate = new Gate(turn, options);
    let ruling: Ruling | undefined;
    let hasBegun = false;
    const speak = async (isComplete: boolean) => {
      if (!ruling || isComplete) ruling = await gate.rule(parser.head(instructions.sentences), { isComplete });
      const words = ruling.kind === "release" ? parser.takeWords() : "";
      if (!words || ruling.kind !== "release") return;
      if (hasBegun) speaker.extend(words);
      else for (const part of [...aroundModel(ruling.speech).before, words]) speaker.add(part);
      hasBegun = true;
      await speaker.flush();
    };
    const reply = await turn.stopwatch.time("llmCallMs", () =>
      callModel(turn, role, purpose, request, (text) => {
        parser.write(text);
        return mayFinish && mayStream && parser.isSpeaking ? speak(false) : undefined;
      }),
    );
    if (reply.toolCalls.length > 0 || !mayFinish) {
      if (ruling) undo();
      return [reply, "unanswered"];
    }
    parser.end();
    await speak(true);
    if (ruling?.kind === "drop" && ruling.reason) turn.emit("reply_dropped", { reason: ruling.reason });
    if (ruling?.kind !== "release") return [reply, ruling?.kind === "reread" ? "reread" : "dropped"];
    const needsWords = ruling.speech.some(({ kind }) => kind === "prompt");
    if (!hasBegun && needsWords && purpose === "word") {
      throw new ProviderError("malformed_output", "The model's message is blank.");
    }
    if (!hasBegun && needsWords) turn.emit("reply_dropped", { reason: "the model's message is blank" });
    if (!hasBegun) return [reply, needsWords ? "dropped" : "blank"];
    for (const part of aroundModel(ruling.speech).after) speaker.add(part);
    return [reply, "spoken"];
  };
  return withAnswerRetries(turn, attempt, undo);
}
