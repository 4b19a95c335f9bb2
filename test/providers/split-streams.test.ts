import { describe, expect, it } from "vitest";
import { Agent } from "wayform";
import { object, text } from "../support/bot.js";
import { answer } from "./calls.js";
import { serve, VENDORS } from "./vendors/index.js";

const MESSAGE = "山田さん、ようこそ🎉ご年齢は？";
const JSON_TEXT = answer(MESSAGE, { name: "山田" }, "age").text;
const PARAMS = { message: "山田と申します" };

function agentOn(provider) {
  const steps = [
    { id: "name", prompt: "Ask for the name", collect: ["name"] },
    { id: "age", prompt: "Ask for the age", collect: ["age"] },
  ];
  const schema = object({ name: text, age: { type: "integer" } });
  return new Agent({ name: "受付", provider, schema, routes: [{ id: "meet", title: "Meet", steps }] });
}

describe.each(VENDORS)("$name", { timeout: 300_000 }, (vendor) => {
  it("gives the same Japanese text and value wherever the bytes are split", async () => {
    const { provider, server } = await serve(vendor, [{ text: [JSON_TEXT] }]);
    const agent = agentOn(provider);
    await agent.respond(PARAMS);
    expect(server.contentLength).toBeGreaterThan(Buffer.byteLength(JSON_TEXT));
    for (let offset = 1; offset < server.contentLength; offset++) {
      server.replies.push({ text: [JSON_TEXT], cuts: [offset] });
      const { message, session } = await agent.respond(PARAMS);
      expect([offset, message, session.data]).toEqual([offset, MESSAGE, { name: "山田" }]);
    }
  });

  it("speaks whole characters before the stream ends, from one byte and half an emoji at a time", async () => {
    let release;
    const hold = new Promise((resolve) => {
      release = resolve;
    });
    const pieces = JSON_TEXT.split("");
    const { provider, server } = await serve(vendor, [{ text: pieces }]);
    const agent = agentOn(provider);
    await agent.respond(PARAMS);
    const cuts = Array.from({ length: server.contentLength - 1 }, (_, index) => index + 1);
    server.replies.push({ text: pieces, cuts, hold });
    const deltas = [];
    for await (const { delta, accumulated } of agent.respondStream(PARAMS)) {
      deltas.push(delta);
      if (accumulated === MESSAGE) release();
    }
    expect(deltas.join("")).toBe(MESSAGE);
    expect(deltas.length).toBeGreaterThan(5);
    expect(deltas.filter((delta) => !delta.isWellFormed())).toEqual([]);
  });
});
