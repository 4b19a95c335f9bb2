import { checkGeminiSchema, checkPairs, checkTools, demand, onlyKeys } from "./rules.js";
import { frame, newId, newSignature } from "./vendor-server.js";

const STOPS = { cut_off: "MAX_TOKENS", refusal: "SAFETY", error: "OTHER" };

const partsOf = (content, kind) => (content?.parts ?? []).flatMap((part) => part[kind] ?? []);
const label = ({ name, id }) => `${name} ${id}`;
const isOld = (model) => !/^gemini-[3-9]/.test(model);

/** A model whose name is not of Gemini 3 or later behaves as 2.5 does. */
export const geminiWire = {
  base: "",
  path: /^\/v1(beta)?\/models\/[\w.-]+:streamGenerateContent\?alt=sse$/,
  errorBody: (code, error) => ({ error: { ...error, code } }),
  errorFrame: frame({ error: { code: 503, status: "UNAVAILABLE", message: "Overloaded" } }),
  idleFrame: frame({ candidates: [] }),

  view: ({ generationConfig: config = {}, ...body }, url) => ({
    model: /models\/([^:]+)/.exec(url)?.[1],
    system: body.systemInstruction?.parts[0].text,
    schema: config.responseJsonSchema,
    tools: (body.tools?.[0].functionDeclarations ?? []).map(({ name }) => name),
    forbidsCalls: body.toolConfig?.functionCallingConfig.mode === "NONE",
    effort: config.thinkingConfig?.thinkingLevel?.toLowerCase() ?? config.thinkingConfig?.thinkingBudget,
    maxTokens: config.maxOutputTokens,
    results: body.contents
      .flatMap((content) => partsOf(content, "functionResponse"))
      .map(({ response }) => response.output ?? response.error),
  }),

  check(body, { model, schema, effort }, issued) {
    const { contents, generationConfig: config = {} } = body;
    onlyKeys(body, "contents systemInstruction generationConfig tools toolConfig", "request");
    onlyKeys(config, "maxOutputTokens thinkingConfig responseMimeType responseJsonSchema", "generationConfig");
    onlyKeys(config.thinkingConfig ?? {}, isOld(model) ? "thinkingBudget" : "thinkingLevel", "thinkingConfig");
    demand(!["none", "minimal"].includes(effort), "This thinking level is not supported");
    demand(effort !== 0 || !model.includes("pro"), "Budget 0 is invalid. This model only works in thinking mode.");
    if (schema) checkGeminiSchema(schema);
    demand(!schema || config.responseMimeType === "application/json", "a schema needs its mime type");
    demand(
      !(schema && body.tools && isOld(model)),
      "Function calling with a response mime type: 'application/json' is unsupported",
    );
    const declared = body.tools?.flatMap((tool) => tool.functionDeclarations);
    checkTools(
      declared?.map(({ name, parametersJsonSchema }) => ({ name, schema: parametersJsonSchema })),
      body.toolConfig,
    );
    demand(
      contents[0].role === "user" && contents.at(-1).role === "user",
      "contents: must start and end with the user",
    );
    for (const [index, content] of contents.entries()) {
      demand(content.parts.length > 0, "contents.parts must not be empty");
      for (const part of content.parts) demand(part.text !== "" || part.thoughtSignature, "empty text parameter");
      const results = partsOf(content, "functionResponse");
      checkPairs(partsOf(contents[index - 1], "functionCall").map(label), results.map(label));
      demand([0, content.parts.length].includes(results.length), "function responses must be a turn of their own");
      const first = content.parts.find((part) => part.functionCall);
      if (!first) continue;
      demand(contents[index - 1].role === "user", "a function call must follow a user turn or a function response");
      demand(first.thoughtSignature, "Function call is missing a thought_signature");
      const origin = issued.get(first.thoughtSignature);
      const isStandIn = first.thoughtSignature === "skip_thought_signature_validator";
      demand(isStandIn || origin?.model === model, "Corrupted thought signature");
      for (const signature of origin?.signatures ?? []) {
        demand(
          content.parts.some((part) => part.thoughtSignature === signature),
          "a thought signature is missing",
        );
      }
    }
  },

  frames({ pieces, remark, calls, stop }, { model }, issued) {
    const modelVersion = `${model}-001`;
    const chunk = (parts, more = {}, rest = {}) =>
      frame({ candidates: [{ content: { role: "model", parts }, ...more }], modelVersion, ...rest });
    const signatures = [newSignature(), newSignature()];
    issued.set(signatures[0], { model, signatures });
    const called = calls.map(({ name, args }, index) => ({
      functionCall: { name, args: JSON.parse(args), ...(!isOld(model) && { id: newId("") }) },
      ...(index === 0 && { thoughtSignature: signatures[0] }),
    }));
    const usageMetadata = {
      promptTokenCount: 100,
      cachedContentTokenCount: 60,
      candidatesTokenCount: 20,
      thoughtsTokenCount: 10,
    };
    if (stop === "blocked") return { content: [], ending: [frame({ promptFeedback: { blockReason: "OTHER" } })] };
    const parts = [
      ...(remark ? [{ text: remark, thought: true }] : []),
      ...pieces.map((text) => ({ text })),
      ...called,
    ];
    const last = [{ text: "", thoughtSignature: signatures[1] }, { text: "" }];
    return {
      content: parts.map((part) => chunk([part])),
      ending: [chunk(last, { finishReason: STOPS[stop] ?? stop ?? "STOP" }, { usageMetadata })],
    };
  },
};
