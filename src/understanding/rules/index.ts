import { matchChoice } from "../../definition/coerce.js";
import { typeOf } from "../../definition/json-schema.js";
import type { Route } from "../../definition/route.js";
import { fold } from "../../definition/text.js";
import type { Understanding } from "../../dialogue/understanding.js";
import type { RulesInput } from "./rules-input.js";

export type { RulesInput } from "./rules-input.js";

/** Reads a message that is nothing but an answer to the open question. Gives nothing for any other. */
export async function readShortcut(input: RulesInput): Promise<Understanding | undefined> {
  const question = input.dialogue.active?.question;
  const text = fold(input.text).replace(/[.!]+$/, "");
  if (question?.kind === "confirm" || question?.kind === "retry") {
    return text === "yes" || text === "no" ? { act: text, edits: [] } : undefined;
  }
  for (const field of question?.fields ?? []) {
    const isNumber = ["integer", "number"].includes(typeOf(input.definition.fields.get(field).schema) ?? "");
    const value =
      isNumber && /^\d+$/.test(text) ? Number(text) : matchChoice(text, (await input.choicesFor(field)) ?? []);
    if (value !== undefined) return { edits: [{ op: "set", field, value }] };
  }
  return undefined;
}

/** Reads any message, for an agent that has no model. */
export async function readMessage(input: RulesInput): Promise<Understanding> {
  const route = [...input.definition.routes.values()].find((candidate) => asksForRoute(input.text, candidate));
  return (await readShortcut(input)) ?? (route ? { route: route.id, edits: [] } : { act: "unclear", edits: [] });
}

/** Whether the words ask for the route outright, as opposed to touching on its subject. */
export function asksForRoute(text: string, route: Route): boolean {
  return fold(text).includes(fold(route.title));
}

/** Whether the message asks something, so that documents may be worth searching. */
export function isQuestion(text: string): boolean {
  return /[?？؟]/.test(text);
}
