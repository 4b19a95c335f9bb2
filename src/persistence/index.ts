export type * from "./adapter.js";
export { MemoryAdapter } from "./memory-adapter.js";
export * from "./persistence-manager.js";
