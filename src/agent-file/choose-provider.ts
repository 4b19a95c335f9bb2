import { type Agent, AnthropicProvider, GeminiProvider, OpenAIProvider } from "../index.js";

/** In order of preference. Each default is a small, quick model, which is all that filling a form takes. */
const VENDORS = [
  { name: "OpenAI", keys: ["OPENAI_API_KEY"], model: "gpt-6-luna", Provider: OpenAIProvider },
  { name: "Anthropic", keys: ["ANTHROPIC_API_KEY"], model: "claude-haiku-5-5", Provider: AnthropicProvider },
  { name: "Gemini", keys: ["GEMINI_API_KEY", "GOOGLE_API_KEY"], model: "gemini-3.8-flash", Provider: GeminiProvider },
];

const KEY_NAMES = "OPENAI_API_KEY, ANTHROPIC_API_KEY or GEMINI_API_KEY";

export interface ProviderChoice {
  agent: Agent;
  /** A sentence that says what reads the messages, and why. */
  description: string;
}

/** Gives an agent that has no model the vendor whose API key is set. With no key, it stays on rules. */
export function chooseProvider(agent: Agent, { model }: { model?: string } = {}): ProviderChoice {
  if (agent.options.provider || Object.keys(agent.options.models ?? {}).length > 0) {
    if (model) throw new Error("--model is for an agent with no provider, and this one has its own.");
    return { agent, description: "Using the agent's own provider." };
  }
  for (const vendor of VENDORS) {
    const key = vendor.keys.find((name) => process.env[name]?.trim());
    if (!key) continue;
    const options = { model: model ?? vendor.model, apiKey: process.env[key]?.trim() };
    return {
      agent: agent.with({ provider: new vendor.Provider(options) }),
      description: `Using ${vendor.name} ${options.model}, because ${key} is set.`,
    };
  }
  if (model) throw new Error(`--model needs an API key. Set ${KEY_NAMES}.`);
  return { agent, description: `Using rules, with no model. For a model, set ${KEY_NAMES}.` };
}
