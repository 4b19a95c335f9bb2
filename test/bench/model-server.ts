import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { decode, encode } from "gpt-tokenizer/encoding/o200k_base";
import type { Prompt } from "./stand-in.js";

export const START_MS = 300;
export const TOKENS_PER_SECOND = 100;

interface ChatRequest {
  messages: { content: string }[];
  stream?: boolean;
  response_format?: { json_schema?: { schema: Prompt["schema"] } };
}

/** A Chat Completions server on loopback that writes o200k tokens at a fixed pace. Each lane has its own base URL. */
export async function startModelServer(answer: (prompt: Prompt, lane: number) => string) {
  const server = createServer(async (request, response) => {
    const started = performance.now();
    const { messages, stream, response_format } = (await json(request)) as ChatRequest;
    const prompt = {
      system: messages[0]?.content ?? "",
      messages: messages.slice(1),
      schema: response_format?.json_schema?.schema,
    };
    const content = answer(prompt, Number(request.url?.split("/")[1]));
    const tokens = encode(content);
    // Measured from the request, so that a late timer does not delay the tokens after it.
    const until = async (index: number) => {
      const wait = started + START_MS + (index * 1000) / TOKENS_PER_SECOND - performance.now();
      if (wait > 0) await setTimeout(wait);
    };
    const usage = { prompt_tokens: 0, completion_tokens: tokens.length, total_tokens: tokens.length };
    const body = (choice: object, more = {}) =>
      JSON.stringify({ id: "c", created: 0, model: "stand-in", choices: [{ index: 0, ...choice }], ...more });
    if (!stream) {
      await until(tokens.length - 1);
      response.setHeader("content-type", "application/json");
      response.end(body({ message: { role: "assistant", content }, finish_reason: "stop" }, { usage }));
      return;
    }
    response.setHeader("content-type", "text/event-stream");
    for (const [index, token] of tokens.entries()) {
      await until(index);
      response.write(`data: ${body({ delta: { content: decode([token]) } })}\n\n`);
    }
    response.end(`data: ${body({ delta: {}, finish_reason: "stop" }, { usage })}\n\ndata: [DONE]\n\n`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  return {
    baseURL: (lane: number) => `http://127.0.0.1:${port}/${lane}/v1`,
    stop: () => server.close().closeAllConnections(),
  };
}
