import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";

/** The path of a program on PATH. */
export function findProgram(name: string): string | undefined {
  for (const folder of (process.env.PATH ?? "").split(delimiter)) {
    try {
      accessSync(join(folder, name), constants.X_OK);
      return join(folder, name);
    } catch {}
  }
  return undefined;
}

/** For `describe.skipIf`: true, with a notice, when something is missing. With WAYFORM_NO_SKIPS it throws instead. */
export function lacks(found: unknown, what: string): boolean {
  if (found) return false;
  if (process.env.WAYFORM_NO_SKIPS) throw new Error(`${what} is missing, and WAYFORM_NO_SKIPS forbids skipping.`);
  process.stderr.write(`Skipping the tests that need ${what}: it was not found.\n`);
  return true;
}
