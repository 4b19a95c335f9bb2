import type { Tool } from "../definition/tool.js";
import type { Values } from "../definition/values.js";

/** @inline */
export interface ListedTool {
  name: string;
  title?: string;
  description?: string;
  inputSchema: Values;
  annotations?: { readOnlyHint?: boolean };
  execution?: { taskSupport?: string };
}

/** @inline */
export interface CallResult {
  content?: readonly {
    type: string;
    text?: string;
    name?: string;
    uri?: string;
    mimeType?: string;
    resource?: { uri: string; text?: string; mimeType?: string };
  }[];
  structuredContent?: unknown;
  isError?: boolean;
}

/** The part of the official v2 `Client` that is used. */
export interface McpClient {
  getInstructions(): string | undefined;
  listTools(params: undefined, options: { timeout: number; cacheMode: "refresh" }): Promise<{ tools: ListedTool[] }>;
  callTool(
    params: { name: string; arguments: Values; _meta: Values },
    options: { signal: AbortSignal; timeout: number },
  ): Promise<CallResult>;
}

/** A program to start, a Streamable HTTP address, or a connected client that stays yours to close. */
export type McpEndpoint =
  | {
      command: string;
      args?: readonly string[];
      /** Added to the few safe variables, such as PATH, that the server inherits. */
      env?: Record<string, string>;
      cwd?: string;
      /** Where the server's own log goes. Default: `"inherit"`. */
      stderr?: "inherit" | "ignore";
    }
  | { url: string | URL; headers?: Record<string, string> }
  | { client: McpClient };

/** What can be set on one of a server's tools. `verifyWith` takes an id as the model sees it, prefix included. */
export type McpToolOptions = Omit<Tool, "id" | "parameters" | "handler">;

/** Which of a server's tools the agent gets, and on what terms. Tools are named as the server names them. */
export interface McpOptions {
  /** Default: all. */
  allow?: readonly string[];
  /** `"fs"` makes `read_file` into `fs_read_file`. */
  prefix?: string;
  /** `"writes"` covers every tool that is not known to be read-only. */
  approval?: boolean | "writes";
  /** What each of the tools needs. */
  capabilities?: readonly string[];
  /** Settings for single tools. They outrank the above and the server's own hints. */
  overrides?: Record<string, McpToolOptions>;
  /** `false` keeps the server's instructions out of the prompt. */
  instructions?: boolean;
  /** For connecting, and for listing the tools. Default: 15,000. */
  connectTimeoutMs?: number;
  /** How long a server that could not be reached is left alone. Default: 10,000. */
  retryDelayMs?: number;
}
