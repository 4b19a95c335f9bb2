export { AnthropicProvider, type AnthropicProviderOptions } from "./anthropic-provider.js";
export { FallbackProvider, type FallbackProviderOptions } from "./fallback-provider.js";
export { GeminiProvider, type GeminiProviderOptions } from "./gemini-provider.js";
export { OpenAICompatibleProvider, type OpenAICompatibleProviderOptions } from "./openai-compatible-provider.js";
export { OpenAIProvider, type OpenAIProviderOptions } from "./openai-provider.js";
export type * from "./provider.js";
export { ProviderError, type ProviderErrorReason } from "./provider-error.js";
export type { SchemaEnforcement } from "./schema-enforcement.js";
export type { VendorOptions } from "./vendor-options.js";
