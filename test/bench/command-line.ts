import { resolve } from "node:path";
import { loadCases } from "./sgd-cases.js";

/** Gives what `read` makes of the arguments. If it throws, or help is asked for, prints the usage and exits. */
export function readCommandLine<T>(usage: string, read: () => T): T {
  if (process.argv.some((argument) => ["--help", "-h"].includes(argument))) {
    console.log(usage);
    process.exit();
  }
  try {
    return read();
  } catch (error) {
    console.error(`${(error as Error).message}\n\n${usage}`);
    process.exit(2);
  }
}

export function readWorkload(positionals: readonly string[]) {
  const [given, ...more] = positionals;
  if (given === undefined || more.length > 0) throw new Error("Give one folder.");
  // npm runs scripts in the package's root, not where the command was typed.
  const folder = resolve(process.env.INIT_CWD ?? "", given);
  return { folder, cases: loadCases(folder) };
}
