// A bot that reads a folder through the published MCP filesystem server. The model is scripted, so this runs with no key.
// It needs: npm install @modelcontextprotocol/client @modelcontextprotocol/server-filesystem
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Agent } from "wayform";
import { McpToolSource } from "wayform/mcp";
import { ScriptedProvider } from "wayform/testing";

const folder = realpathSync(mkdtempSync(join(tmpdir(), "menus-")));
const menu = join(folder, "today.txt");
writeFileSync(menu, "onion soup");

const files = new McpToolSource({
  command: process.execPath,
  args: [createRequire(import.meta.url).resolve("@modelcontextprotocol/server-filesystem/dist/index.js"), folder],
  stderr: "ignore",
  allow: ["list_directory", "read_text_file", "write_file"],
  prefix: "menus",
  approval: "writes",
});

const agent = new Agent({
  name: "Waiter",
  tools: [files],
  provider: new ScriptedProvider([
    { toolCalls: [{ name: "menus_read_text_file", arguments: { path: menu } }] },
    ({ messages }) => ({ message: `Today we have ${messages.at(-1)?.content}.` }),
  ]),
});

try {
  const { tools } = await files.listTools();
  for (const { id, approval } of tools) console.log(`tool: ${id}${approval ? " (needs approval)" : ""}`);
  console.log(`bot: ${(await agent.chat("What is on the menu?")).message}`);
} finally {
  await files.close();
  rmSync(folder, { recursive: true });
}
