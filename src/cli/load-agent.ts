import { readFile } from "node:fs/promises";
import { extname, resolve } from "node:path";
import { createJiti } from "jiti";
import { messageOf } from "../errors.js";
import type { Agent } from "../index.js";
import * as wayform from "../index.js";
import * as testing from "../testing/index.js";

/** The agent file gets the running copy of the package, so it loads even from a folder with nothing installed. */
const OWN_MODULES = { wayform, "wayform/testing": testing };

const EXTENSIONS = [".ts", ".mts", ".cts", ".js", ".mjs", ".cjs"];

/** Runs the file afresh and gives the agent that it exports. An error's message is fit to show as it is. */
export async function loadAgent(file: string): Promise<Agent> {
  const filename = resolve(file);
  const source = await readFile(filename, "utf8").catch((cause: NodeJS.ErrnoException) => {
    const reasons: Record<string, string> = { ENOENT: "there is no such file", EISDIR: "it is a folder" };
    throw new Error(`Cannot read ${file}: ${reasons[cause.code ?? ""] ?? cause.message}.`);
  });
  if (!EXTENSIONS.includes(extname(filename))) {
    throw new Error(`Cannot load ${file}: an agent file ends in one of ${EXTENSIONS.join(", ")}.`);
  }
  const exported = await evaluate(source, filename).catch((cause) => {
    throw new Error(`Cannot load ${file}: ${messageOf(cause)}`, { cause });
  });
  const agent = [exported?.default, exported?.agent, exported].find(isAgent);
  if (!agent) throw new Error(`${file} exports no agent. End it with \`export default new Agent({ … })\`.`);
  return agent;
}

async function evaluate(source: string, filename: string) {
  const jiti = createJiti(filename, { moduleCache: false, interopDefault: false, virtualModules: OWN_MODULES });
  // Left to itself, jiti hands plain JavaScript to Node, which would cache it for good.
  const exported = await jiti.evalModule(source, { filename, async: true, forceTranspile: true });
  return exported as { default?: unknown; agent?: unknown } | undefined;
}

/** By shape, because a file that it imports may have got another copy of the class. */
function isAgent(value: unknown): value is Agent {
  const candidate = value as Partial<Agent> | undefined;
  return typeof candidate?.respondStream === "function" && typeof candidate.getRoutes === "function";
}
