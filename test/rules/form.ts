import { Agent } from "wayform";
import { NOW, object, text } from "../support/bot.js";

export const date = { type: "string", format: "date" };
export const time = { type: "string", format: "time" };
export const integer = { type: "integer" };
export const boolean = { type: "boolean" };
export const oneOf = (...members) => ({ type: "string", enum: members });

/** An agent with no model. Today is Friday 8 January 2027. */
export function chat(options) {
  const agent = new Agent({ name: "Test", now: () => NOW, ...options });
  return async (...messages) => {
    let result = await agent.respond({ sessionId: "s", message: messages[0] });
    for (const message of messages.slice(1)) result = await agent.respond({ sessionId: "s", message });
    return { ...result, data: result.session.data, route: result.session.currentRoute?.id };
  };
}

/** One route that asks for each field in turn, or for the groups in `asks`, and then for a confirmation. */
export function formOptions(properties, { asks = Object.keys(properties), ...more } = {}) {
  const groups = asks.map((group) => [group].flat());
  const steps = groups.map((collect) => ({ id: collect.join("-"), collect }));
  const ending = [
    { id: "check", confirm: true },
    { id: "send", run: () => ({ receipt: "sent" }), reply: "Sent." },
  ];
  const route = { id: "form", requiredFields: groups.flat(), optionalFields: Object.keys(properties) };
  return {
    schema: object({ ...properties, receipt: text }),
    routes: [{ ...route, steps: [...steps, ...ending] }],
    ...more,
  };
}

/** Lets the form ask its first question, then sends the messages. */
export function fill(properties, messages, options = {}) {
  return chat(formOptions(properties, options))(undefined, ...[messages].flat());
}

/** What one message stores for a form's only field. */
export async function read(schema, messages, options = {}, name = "answer") {
  return (await fill({ [name]: schema }, messages, options)).data[name];
}
