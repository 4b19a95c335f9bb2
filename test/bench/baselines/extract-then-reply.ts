import { createOpenAI } from "@ai-sdk/openai";
import { generateText, jsonSchema, type ModelMessage, Output, streamText } from "ai";
import { inputSlots, schemaOf } from "../labels.js";
import { perService, type Service } from "../sgd-cases.js";
import { plainInstructions, withoutNulls } from "./plain-model.js";

/** Every key is optional, so that the first call writes as little as it can. */
const extractionOf = perService((service) => {
  const properties = {
    goal: { type: "string", enum: service.intents.map(({ name }) => name) },
    confirmed: { type: "boolean" },
    ...Object.fromEntries(inputSlots(service).map((slot) => [slot.name, schemaOf(slot)])),
  };
  return Output.object({ schema: jsonSchema<Record<string, unknown>>({ type: "object", properties } as never) });
});

/** The usual design on the `ai` package: one call for the values, then a streamed one for the reply. */
export function extractThenReply(baseURL: string, service: Service) {
  const model = createOpenAI({ baseURL, apiKey: "none" }).chat("stand-in");
  const messages: ModelMessage[] = [];
  let known: Record<string, unknown> = {};
  return async function* (message: string): AsyncGenerator<string> {
    messages.push({ role: "user", content: message });
    const { output } = await generateText({
      model,
      system: `${plainInstructions(service)}\nGive only what the latest message says.`,
      messages,
      output: extractionOf(service),
      providerOptions: { openai: { strictJsonSchema: false } },
    });
    known = withoutNulls({ ...known, ...output });
    const system = `${plainInstructions(service)}\nKnown: ${JSON.stringify(known)}\nAsk for what is missing, or confirm.`;
    const reply = streamText({ model, system, messages });
    yield* reply.textStream;
    messages.push({ role: "assistant", content: await reply.text });
  };
}
