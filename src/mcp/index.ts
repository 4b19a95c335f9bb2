export type { McpClient, McpEndpoint, McpOptions, McpToolOptions } from "./mcp-options.js";
export { McpToolSource } from "./mcp-tool-source.js";
