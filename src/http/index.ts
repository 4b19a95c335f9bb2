export type * from "./chat-types.js";
export { createHandler } from "./create-handler.js";
export { findSession } from "./find-session.js";
export type { ChatUser, Exposure, HandlerOptions, RateLimit } from "./handler-options.js";
