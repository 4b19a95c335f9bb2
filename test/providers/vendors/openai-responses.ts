import { checkOpenAISchema, checkPairs, checkTools, demand, onlyKeys } from "./rules.js";
import { frame, halves, newId, newSignature } from "./vendor-server.js";

const PARAMETERS =
  "model stream store instructions input prompt_cache_key max_output_tokens reasoning text tools tool_choice";

export const responsesWire = {
  base: "/v1",
  path: /^\/v1\/responses$/,
  errorBody: (_status, error) => ({ error }),
  errorFrame: frame({ type: "error", code: "server_error", message: "Overloaded" }),
  idleFrame: frame({ type: "response.in_progress", response: {} }),

  view: (body) => ({
    model: body.model,
    system: body.instructions,
    schema: body.text?.format.schema,
    tools: (body.tools ?? []).map(({ name }) => name),
    forbidsCalls: body.tool_choice === "none",
    effort: body.reasoning?.effort,
    maxTokens: body.max_output_tokens,
    results: body.input.flatMap((item) => item.output ?? []),
  }),

  check(body, { model, effort }, issued) {
    onlyKeys(body, PARAMETERS, "request");
    demand(body.store === false, "this test server stores nothing");
    demand(!effort || !model.startsWith("gpt-4"), "Unsupported parameter: 'reasoning.effort'");
    demand(effort !== "none" || !model.endsWith("astra"), "Unsupported value: 'none' for 'reasoning.effort'");
    if (body.text) checkOpenAISchema(body.text.format);
    checkTools(
      body.tools?.map(({ name, parameters }) => ({ name, schema: parameters })),
      body.tool_choice,
    );
    for (const tool of body.tools ?? []) demand(tool.strict === false, "tools: strict is tried unless it is false");
    const idsOf = (type) => body.input.filter((item) => item.type === type).map((item) => item.call_id);
    const calls = idsOf("function_call");
    checkPairs(calls, idsOf("function_call_output"));
    demand(new Set(calls).size === calls.length && calls.every((id) => id.length <= 64), "input: bad call_id");
    const input = JSON.stringify(body.input);
    for (const item of body.input) {
      const origin = issued.get(item.call_id);
      if (origin?.model === model)
        demand(input.includes(origin.items), "input: a call came without its reasoning item");
      else demand(!item.call_id || !item.id, "input: an item of another model");
    }
  },

  frames({ pieces, remark, calls, stop }, { model }, issued) {
    const items = [];
    const content = [frame({ type: "response.created", response: { model } })];
    const add = (item, type = "", deltas = []) => {
      const output_index = items.push(item) - 1;
      content.push(
        frame({ type: "response.output_item.added", output_index, item: { type: item.type, phase: item.phase } }),
        ...deltas.map((delta) => frame({ type: `response.${type}.delta`, output_index, delta })),
        frame({ type: "response.output_item.done", output_index, item }),
      );
    };
    const say = (phase, deltas) => {
      const parts = [{ type: "output_text", text: deltas.join("") }];
      add({ type: "message", role: "assistant", phase, content: parts }, "output_text", deltas);
    };
    if (calls.length > 0) add({ type: "reasoning", id: newId("rs_"), summary: [], encrypted_content: newSignature() });
    if (remark) say("commentary", [remark]);
    if (pieces.length > 0) say("final_answer", pieces);
    if (stop === "refusal") add({ type: "message", role: "assistant", content: [] }, "refusal", ["I cannot help."]);
    for (const { name, args } of calls) {
      const item = { type: "function_call", id: newId("fc_"), call_id: newId("call_"), name, arguments: args };
      add(item, "function_call_arguments", halves(args));
    }
    for (const { call_id } of items)
      if (call_id) issued.set(call_id, { model, items: JSON.stringify(items).slice(1, -1) });

    const usage = {
      input_tokens: 100,
      input_tokens_details: { cached_tokens: 60 },
      output_tokens: 30,
      output_tokens_details: { reasoning_tokens: 10 },
    };
    const end = (status, more = {}) => ({
      content,
      ending: [frame({ type: `response.${status}`, response: { status, model: `${model}-001`, usage, ...more } })],
    });
    if (!stop || stop === "refusal") return end("completed");
    if (stop === "error") return end("failed", { error: { code: "server_error", message: "It broke" } });
    return end("incomplete", { incomplete_details: { reason: stop === "cut_off" ? "max_output_tokens" : stop } });
  },
};
