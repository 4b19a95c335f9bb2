export type * from "./provider.js";
export { ProviderError, type ProviderErrorReason } from "./provider-error.js";
