import { type Cue, replyFor } from "../cues.js";
import { inputSlots } from "../labels.js";
import { CONFIRM_STEP, DONE_REPLY, wordsOf } from "../service-agent.js";
import { perService } from "../sgd-cases.js";

export const plainInstructions = perService((service) =>
  [
    `You are the assistant of: ${service.description}.`,
    ...service.intents.map(
      ({ name, description, required_slots }) => `${name}: ${description}. Needs ${required_slots}.`,
    ),
    ...inputSlots(service).map(({ name, description }) => `${name}: ${description}`),
  ].join("\n"),
);

/** The shortest output that holds what was said: no key for anything else, and `null` to withdraw a value. */
export function plainExtraction({ dialogue, opens, act, values }: Cue) {
  const said = Object.entries(values).map(([slot, value]) => [slot, value ?? null]);
  return {
    ...(opens && { goal: dialogue.intent.name }),
    ...(act && { confirmed: act === "yes" }),
    ...Object.fromEntries(said),
  };
}

/** Without a framework, the model also words the read-back and the ending. */
export function plainReply(cue: Cue): string {
  if (cue.asking === CONFIRM_STEP) {
    const values = Object.entries(cue.known).map(([slot, value]) => `${wordsOf(slot)} ${value}`);
    return `Here is what I have: ${values.join(", ")}. Shall I go ahead?`;
  }
  return cue.asking === null && cue.dialogue.intent.is_transactional ? DONE_REPLY : replyFor(cue);
}

export function withoutNulls(values: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(Object.entries(values).filter(([, value]) => value !== null));
}
