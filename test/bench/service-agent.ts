import { Agent, type AgentOptions, type RouteOptions, type StepOptions, type Values } from "wayform";
import { inputSlots, schemaOf, TODAY } from "./labels.js";
import type { Intent, Service } from "./sgd-cases.js";

export const CONFIRM_STEP = "confirm";
export const DONE_REPLY = "That is done. Is there anything else I can help with?";

export type OnTransaction = (sessionId: string, intent: string, data: Values) => void;

/** "ReserveHotel" and "check_in_date" as lower-case words. */
export const wordsOf = (name: string) =>
  name
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replaceAll("_", " ")
    .toLowerCase();

function routeOf(intent: Intent, onTransaction: OnTransaction): RouteOptions {
  const { name, required_slots: required } = intent;
  const questions = required.map((slot) => ({ id: slot, prompt: `Ask for the ${wordsOf(slot)}`, collect: [slot] }));
  const transaction: StepOptions[] = [
    { id: CONFIRM_STEP, confirm: true },
    {
      id: "perform",
      requires: required,
      run: ({ sessionId, data }) => onTransaction(sessionId, name, data),
      reply: DONE_REPLY,
    },
  ];
  return {
    id: name,
    title: wordsOf(name),
    when: intent.description,
    requiredFields: required,
    optionalFields: Object.keys(intent.optional_slots),
    steps: [...questions, ...(intent.is_transactional ? transaction : [])],
  };
}

/** One agent for a service: a route per intent, and a step per required slot. */
export function serviceAgent(
  service: Service,
  options: Partial<AgentOptions>,
  onTransaction: OnTransaction = () => {},
) {
  const fields = inputSlots(service).map((slot) => [slot.name, { ...schemaOf(slot), description: slot.description }]);
  return new Agent<Values, Values>({
    name: service.service_name,
    description: service.description,
    schema: { type: "object", properties: Object.fromEntries(fields) },
    routes: service.intents.map((intent) => routeOf(intent, onTransaction)),
    locale: "en-US",
    now: () => TODAY,
    ...options,
  });
}
