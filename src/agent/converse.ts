import { batchError } from "../dialogue/outcome.js";
import type { Understanding } from "../dialogue/understanding.js";
import { hasUnjudged } from "../dialogue/verdicts.js";
import { ProviderError } from "../providers/provider-error.js";
import { type RulesInput, readMessage, readShortcut } from "../understanding/rules/index.js";
import { applyUnderstanding } from "./message/apply-understanding.js";
import { closeLedger, decide, setWaitingAside } from "./model/approvals.js";
import { type Consulted, consult } from "./model/consult.js";
import { gatherEvidence, hasStrongEvidence, needsEvidence } from "./model/evidence.js";
import { composeSpeech, inCodeWords, wantsModel } from "./model/speech.js";
import { advance } from "./steps/advance.js";
import { choicesOf } from "./steps/questions.js";
import { enterUnasked } from "./steps/route-changes.js";
import type { WaitingLoop } from "./turn/stored-state.js";
import type { Turn } from "./turn/turn.js";

/** One turn, from the message to the reply: understand, move on, speak. */
export async function converse(turn: Turn): Promise<void> {
  const { approval } = turn.input;
  const wasHandedOff = turn.dialogue.handoff;
  let consulted = approval ? await resumeLoop(turn, decide(turn, approval)) : await takeMessage(turn);
  if (approval && wasHandedOff) {
    turn.progress.verdict = "handoff";
    return;
  }
  // A second wording call is only ever needed when tools of the first moved the conversation on.
  for (let calls = 0; calls < 2 && (consulted === undefined || consulted === "dropped"); calls++) {
    if (!turn.hasModel || !wantsModel(await composeSpeech(turn))) break;
    const isApology = turn.progress.errors.length > 0 || turn.progress.verdict === "handoff";
    consulted = await orCodeWords(turn, () => consult(turn, "word"), isApology);
  }
  if (consulted === "waiting") {
    turn.progress.verdict = "awaiting_approval";
    const fixed = turn.progress.speech.filter(({ kind }) => kind === "fixed").map(({ text }) => text);
    for (const part of [...fixed, turn.wording.say("approval")]) turn.speaker.add(part);
    return;
  }
  if (consulted === "unanswered") {
    turn.notify("toolLimit");
    if (!turn.progress.understood) await advance(turn);
  }
  if (consulted !== "spoken") for (const said of await composeSpeech(turn)) turn.speaker.add(inCodeWords(turn, said));
  if (turn.calls.length > 0 && !turn.isModelDown) closeLedger(turn);
  const isUnverified = turn.transcript.verifications.some(({ passed }) => !passed);
  if (isUnverified) turn.speaker.add(turn.wording.say("unverified"));
}

/** Gives nothing, instead of failing the turn, where code can carry on without the model. */
async function orCodeWords(turn: Turn, ask: () => Promise<Consulted>, always = false): Promise<Consulted | undefined> {
  try {
    return await ask();
  } catch (error) {
    const mayCarryOn = always || turn.runtime.options.fallbackToRules;
    if (!(error instanceof ProviderError) || !mayCarryOn || !turn.speaker.retract()) throw error;
    turn.isModelDown = true;
    turn.fail(batchError("llm_call", error));
    return undefined;
  }
}

/** Understands the message and moves on. Gives what came of the model's call, if there was one. */
async function takeMessage(turn: Turn): Promise<Consulted | undefined> {
  const { message } = turn.input;
  setWaitingAside(turn.state);
  if (turn.isResend && turn.progress.understood) return void (await advance(turn));
  await settleInterruptedRun(turn);
  await enterUnasked(turn);
  if (message === undefined) return void (await advance(turn));

  const shortcut = turn.hasModel ? await tryShortcut(turn, message) : undefined;
  if (shortcut) await applyUnderstanding(turn, shortcut, "shortcut");
  else if (turn.hasModel) {
    if (needsEvidence(turn)) await gatherEvidence(turn);
    const consulted = await orCodeWords(turn, async () => {
      const first = await consult(turn, "understand");
      if (first === "reread")
        turn.emit("reply_dropped", { reason: `the model had not seen route "${turn.route?.id}"` });
      return first === "reread" ? consult(turn, "understand") : first;
    });
    if (consulted) return consulted;
  }
  if (!shortcut) await applyUnderstanding(turn, await readByRules(turn, message), "rules");
  await advance(turn);
  return undefined;
}

/** A worker died during a side effect. Its outcome must be known before a message can change what it was for. */
async function settleInterruptedRun(turn: Turn): Promise<void> {
  const visits = Object.values(turn.dialogue.active?.visits ?? {});
  if (!visits.some((visit) => visit.attempt?.pending || (visit.ran && !visit.done))) return;
  await advance(turn);
  if (turn.progress.speech.some(({ kind }) => kind !== "fixed"))
    turn.distrust("an interrupted step was finished first");
  // If it failed again, that was this message's retry.
  turn.progress.holdEffects = turn.progress.errors.length > 0;
}

function rulesInput(turn: Turn, text: string): RulesInput {
  const { definition, dialogue, timeZone, locale } = turn;
  return {
    text,
    previous: turn.history.findLast(({ role }) => role === "user")?.content,
    definition,
    dialogue,
    timeZone,
    locale,
    now: turn.runtime.now(),
    choicesFor: (field) => choicesOf(turn, field),
  };
}

function reportRulesFault(turn: Turn, cause: unknown): undefined {
  turn.progress.errors.push(batchError("pre_extraction", cause));
  turn.log("error", "The rules could not read the message", cause);
}

async function tryShortcut(turn: Turn, message: string): Promise<Understanding | undefined> {
  const { route } = turn;
  const run = turn.dialogue.active;
  const step = run?.question && route?.getStep(run.question.stepId);
  // A step with tools of its own may want the model to use them on the answer.
  if (!route || !run || !step || hasUnjudged(route, run) || (step.tools?.length && !step.task)) return undefined;
  return readShortcut(rulesInput(turn, message)).catch((cause) => reportRulesFault(turn, cause));
}

async function readByRules(turn: Turn, message: string): Promise<Understanding> {
  const read = await readMessage(rulesInput(turn, message)).catch((cause) => reportRulesFault(turn, cause));
  const understanding: Understanding = read ?? { act: "unclear", edits: [] };
  const isOpenQuestion = understanding.act === "aside" && !understanding.answer && !understanding.smallTalk;
  if (!isOpenQuestion && !(understanding.act === "unclear" && needsEvidence(turn))) return understanding;
  await gatherEvidence(turn);
  return hasStrongEvidence(turn) ? { ...understanding, act: "aside", answer: turn.sources?.[0]?.text } : understanding;
}

async function resumeLoop(turn: Turn, waiting: WaitingLoop | undefined): Promise<Consulted | undefined> {
  const consulted = waiting && (await orCodeWords(turn, () => consult(turn, waiting.purpose, waiting)));
  if (consulted && consulted !== "reread") return consulted;
  await advance(turn);
  return undefined;
}
