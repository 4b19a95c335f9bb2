import { expect, onTestFinished } from "vitest";
import { AnthropicProvider, GeminiProvider, OpenAICompatibleProvider, OpenAIProvider } from "wayform";
import { anthropicWire } from "./anthropic-messages.js";
import { chatWire } from "./chat-completions.js";
import { geminiWire } from "./gemini-content.js";
import { responsesWire } from "./openai-responses.js";
import { API_KEY, startVendorServer } from "./vendor-server.js";

export const OPENAI = { name: "openai", Provider: OpenAIProvider, wire: responsesWire, model: "gpt-6-sol" };
export const COMPATIBLE = { name: "compatible", Provider: OpenAICompatibleProvider, wire: chatWire, model: "local" };
export const ANTHROPIC = {
  name: "anthropic",
  Provider: AnthropicProvider,
  wire: anthropicWire,
  model: "claude-sonnet-5-6",
};
export const GEMINI = { name: "gemini", Provider: GeminiProvider, wire: geminiWire, model: "gemini-3.8-flash" };

export const VENDORS = [OPENAI, COMPATIBLE, ANTHROPIC, GEMINI];

/** A provider on its vendor's loopback server. The test fails if the server has refused anything that it did not take out. */
export async function serve(vendor, replies = [], options = {}) {
  const server = await startVendorServer(vendor.wire);
  server.replies.push(...replies);
  onTestFinished(() => {
    server.stop();
    expect(server.refusals).toEqual([]);
  });
  const settings = { model: vendor.model, apiKey: API_KEY, baseURL: server.baseURL, maxRetryDelayMs: 1, ...options };
  return { server, settings, provider: new vendor.Provider(settings) };
}

/** The real vendors named in WAYFORM_LIVE, as in "openai=gpt-6-luna,gemini=gemini-3.8-flash". */
export function liveTargets() {
  const entries = (process.env.WAYFORM_LIVE ?? "").split(",").filter((entry) => entry.trim());
  return entries.map((entry) => {
    const [name, model] = entry.split("=").map((part) => part.trim());
    const vendor = VENDORS.find((each) => each.name === name.toLowerCase());
    if (!vendor || !model)
      throw new Error(`WAYFORM_LIVE: "${entry}" is not ${VENDORS.map((each) => each.name).join("|")}=<model>.`);
    const { WAYFORM_LIVE_URL: baseURL, WAYFORM_LIVE_KEY: apiKey } = vendor === COMPATIBLE ? process.env : {};
    return {
      name: `${name} (live)`,
      start: async () => ({ provider: new vendor.Provider({ model, baseURL, apiKey }) }),
    };
  });
}
