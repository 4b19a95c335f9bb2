import { readFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { Hono } from "hono";
import type { Agent, Schema } from "wayform";
import { createHandler } from "wayform/http";

/** The page, its script and the chat endpoint. In your own app, your bundler serves the first two. */
export async function createSite<Context, Data, S extends Schema>(agent: Agent<Context, Data, S>): Promise<Hono> {
  const page = await readFile(new URL("index.html", import.meta.url), "utf8");
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(new URL("chat.tsx", import.meta.url))],
    bundle: true,
    format: "esm",
    jsx: "automatic",
    write: false,
  });
  const handler = createHandler(agent, { anonymous: true, canApprove: true });
  return new Hono()
    .get("/", (c) => c.html(page))
    .get("/chat.js", (c) => c.body(outputFiles[0]?.text ?? "", 200, { "content-type": "text/javascript" }))
    .all("/api/chat/*", (c) => handler(c.req.raw));
}
