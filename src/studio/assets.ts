import { readdir, readFile } from "node:fs/promises";
import { extname } from "node:path";

const FOLDER = new URL("page/", import.meta.url);

const TYPES: Record<string, string> = {
  ".html": "text/html; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".svg": "image/svg+xml",
};

/** The page's files by URL path. They are read once, so no request ever names a file. */
export async function readAssets(): Promise<Map<string, { type: string; body: Buffer }>> {
  const assets = new Map();
  for (const name of await readdir(FOLDER)) {
    const type = TYPES[extname(name)];
    if (type)
      assets.set(name === "index.html" ? "/" : `/${name}`, { type, body: await readFile(new URL(name, FOLDER)) });
  }
  return assets;
}
