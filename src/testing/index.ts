export { adapterConformance, type ConformanceCase } from "./adapter-conformance.js";
export { Conversation, type ConversationOptions } from "./conversation.js";
export type { Expected } from "./expectations.js";
export { type ReplayOptions, ReplayProvider } from "./replay-provider.js";
export { type Script, type ScriptedAnswer, ScriptedProvider } from "./scripted-provider.js";
