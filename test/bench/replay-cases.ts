import { Ajv } from "ajv";
import type { AgentOptions, ModelRequest } from "wayform";
import { type Cue, closingFor, cuesOf, questionFor } from "./cues.js";
import { faultsOf, type Outcome } from "./labels.js";
import { CONFIRM_STEP, DONE_REPLY, serviceAgent } from "./service-agent.js";
import { type Case, perService } from "./sgd-cases.js";
import { answerTo, assertAnswered, instantModel, ordersIn } from "./stand-in.js";

export interface PlayedTurn {
  cue: Cue;
  calls: { request: ModelRequest; answer: string }[];
  /** All that was streamed to the user. */
  shown: string;
  /** Why the model's messages were dropped. */
  dropped: string[];
  /** The stand-in was made to pick the wrong question. */
  slipped: boolean;
}

export interface PlayedCase {
  dialogue: Case;
  turns: PlayedTurn[];
  faults: string[];
}

export interface ReplayOptions {
  /** Every so many calls that read a message, the stand-in picks the wrong question. */
  slipEvery?: number;
  /** Replaces the agent's builder, to see that a faulty agent is caught. */
  build?: typeof serviceAgent;
}

/** Another of the route's questions or, where it has no other, the claim that all is said. */
function wrongStep({ dialogue, asking }: Cue): string | null {
  return dialogue.intent.required_slots.findLast((slot) => slot !== asking) ?? null;
}

/** Whether the user was shown just the question, read-back or ending that the labels call for. */
export function showsRightQuestion({ cue: { dialogue, asking }, shown }: PlayedTurn): boolean {
  const { required_slots, is_transactional } = dialogue.intent;
  const asked: (string | null)[] = required_slots.filter((slot) => shown.includes(questionFor(dialogue, slot)));
  if (shown.includes(is_transactional ? DONE_REPLY : closingFor(dialogue))) asked.push(null);
  if (asking === CONFIRM_STEP) return asked.length === 0 && shown.includes("?");
  return asked.length === 1 && asked[0] === asking;
}

/** Plays each case's user turns to its service's agent, and judges the end against the labels. */
export async function replayCases(cases: readonly Case[], options: ReplayOptions = {}): Promise<PlayedCase[]> {
  const { slipEvery = Number.POSITIVE_INFINITY, build = serviceAgent } = options;
  const ajv = new Ajv({ strict: false });
  let readings = 0;
  let turn: PlayedTurn;
  let turns: PlayedTurn[];
  let outcome: Outcome;

  const provider = instantModel((request) => {
    const slips = !ordersIn(request) && ++readings % slipEvery === 0;
    const answer = answerTo(request, turn.cue, slips ? wrongStep(turn.cue) : turn.cue.asking);
    if (!ajv.validate(request.schema ?? {}, JSON.parse(answer))) {
      throw new Error(`The stand-in's answer ${answer} does not fit the request's schema: ${ajv.errorsText()}`);
    }
    turn.slipped ||= slips;
    turn.calls.push({ request, answer });
    return answer;
  });
  const agentOf = perService((service) => {
    const agent = build(service, { provider } satisfies Partial<AgentOptions>, (_sessionId, intent, data) => {
      outcome.transactions.push({ intent, data, turn: turns.length });
    });
    agent.addEventListener((event) => event.type === "reply_dropped" && turn.dropped.push(event.details.reason));
    return agent;
  });

  const played: PlayedCase[] = [];
  for (const [index, dialogue] of cases.entries()) {
    const errors: string[] = [];
    turns = [];
    outcome = { data: {}, transactions: [] };
    for (const cue of cuesOf(dialogue)) {
      turn = { cue, calls: [], shown: "", dropped: [], slipped: false };
      const params = { sessionId: `s${index}`, message: cue.utterance };
      for await (const chunk of agentOf(dialogue.service).respondStream(params)) {
        turn.shown += chunk.delta;
        assertAnswered(chunk);
        if (chunk.done) outcome.data = chunk.session.data;
        if (chunk.error) errors.push(`${chunk.error.type}: ${chunk.error.message}`);
      }
      turns.push(turn);
    }
    played.push({ dialogue, turns, faults: [...faultsOf(dialogue, outcome), ...errors] });
  }
  return played;
}
