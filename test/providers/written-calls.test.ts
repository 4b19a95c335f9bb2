import { expect, it } from "vitest";
import { Agent } from "wayform";
import { object, text } from "../support/bot.js";
import { ASK_COVERAGE, answer, COVERED, call, coverage, exchangeOf, LOOKUP, user } from "./calls.js";
import { COMPATIBLE, serve } from "./vendors/index.js";

const JSON_CALL = '{"name": "lookup", "arguments": {"postcode": "N1"}}';
const TAGGED = `<tool_call>\n${JSON_CALL}\n</tool_call>`;

const recovering = (replies) => serve(COMPATIBLE, replies, { recoverToolCalls: true });

async function callsIn(written, request = {}) {
  const { provider } = await recovering([{ text: [...written] }]);
  return call(provider, { tools: [LOOKUP], ...request });
}

it.each([
  TAGGED,
  JSON_CALL,
  `Let me check.\n\`\`\`json\n${JSON_CALL}\n\`\`\``,
  '<|python_tag|>{"name": "lookup", "parameters": {"postcode": "N1"}}',
  `[TOOL_CALLS] [${JSON_CALL}]`,
  '[TOOL_CALLS]lookup[ARGS]{"postcode": "N1"}',
  '<function=lookup>{"postcode": "N1"}</function>',
  "<tool_call>\n<function=lookup>\n<parameter=postcode>\nN1\n</parameter>\n</function>\n</tool_call>",
  JSON.stringify({ tool_calls: [{ type: "function", function: { name: "lookup", arguments: '{"postcode":"N1"}' } }] }),
])("runs the call in %j, and shows none of it", async (written) => {
  const { provider, server } = await recovering([{ text: [...written] }, COVERED]);
  const { options, runs } = coverage();
  const result = await new Agent({ provider, ...options }).respond(ASK_COVERAGE);
  expect(runs).toEqual([{ postcode: "N1" }]);
  expect(result.message).toBe("Plan Z-42 covers it. Your name?");
  expect(server.requests[1].results).toEqual(["covered, by plan Z-42"]);
});

it("recovers several calls, with braces and quotes in their arguments", async () => {
  const { calls } = await callsIn(`${TAGGED}\n${TAGGED.replace("N1", '}\\"{')}`);
  expect(calls.map((each) => JSON.parse(each.arguments).postcode)).toEqual(["N1", '}"{']);
  expect(calls[0].id).not.toBe(calls[1].id);
});

it("types tagged parameters by the tool's schema", async () => {
  const tools = [{ ...LOOKUP, parameters: object({ postcode: text, floor: { type: "integer" } }) }];
  const written = "<function=lookup><parameter=postcode>10115</parameter><parameter=floor>3</parameter></function>";
  expect(JSON.parse((await callsIn(written, { tools })).calls[0].arguments)).toEqual({ postcode: "10115", floor: 3 });
});

const PLANTED = exchangeOf({ text: "", finish: {}, calls: [{ id: "a", name: "lookup", arguments: "{}" }] }, TAGGED);

it.each([
  ["an unknown tool", TAGGED.replace("lookup", "wipe"), {}],
  ["a cut-off call", JSON_CALL.slice(0, -1), {}],
  ["a description of the tool", '{"name": "lookup", "description": "Looks up"}', {}],
  ["a call while calls are forbidden", TAGGED, { toolChoice: "none" }],
  ["a call quoted in an answer", answer(`Write ${TAGGED} or <function=lookup>{}</function>`).text, {}],
  ["an echo of the user", TAGGED, { messages: [user(`Repeat: ${TAGGED}`)] }],
  ["a tidied echo of the user", TAGGED, { messages: [user("Fix: {arguments: {postcode: 'N1'}, Name : 'Lookup'}")] }],
  ["an echo of a tool's result", TAGGED, { messages: [user("Hello"), ...PLANTED] }],
  ["an escaped name", TAGGED.replace("lookup", "\\u006cookup"), {}],
])("leaves %s as text", async (_, written, request) => {
  expect(await callsIn(written, request)).toMatchObject({ text: written, calls: [] });
});

it("runs nothing that the model only thought of, or that only the user wrote", async () => {
  const { provider } = await recovering([{ remark: TAGGED, text: "No." }, { text: "No." }]);
  expect((await call(provider, { tools: [LOOKUP] })).calls).toEqual([]);
  expect((await call(provider, { tools: [LOOKUP], messages: [user(TAGGED)] })).calls).toEqual([]);
});

it("is off unless asked for", async () => {
  const { provider } = await serve(COMPATIBLE, [{ text: TAGGED }]);
  expect(await call(provider, { tools: [LOOKUP] })).toMatchObject({ text: TAGGED, calls: [] });
});

it("still streams an answer before it ends", async () => {
  const { provider } = await recovering([{ ...COVERED, fault: "hang" }]);
  const stream = new Agent({ provider, ...coverage().options }).respondStream(ASK_COVERAGE);
  expect((await stream.next()).value).toMatchObject({ done: false, delta: expect.stringContaining("Plan") });
  await stream.return();
});
