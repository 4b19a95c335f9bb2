import { once } from "node:events";
import { startStudio } from "../studio/index.js";
import { type Flags, UsageError } from "./commands.js";
import { out } from "./output.js";

export async function run(file: string, { port = "4747", session, model }: Flags<"studio">): Promise<number> {
  if (!/^\d+$/.test(port) || Number(port) > 65_535) {
    throw new UsageError(`--port is "${port}". Use a whole number from 0 to 65535.`);
  }
  const studio = await startStudio({ file, port: Number(port), sessionFile: session, model });
  const stopped = Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
  out.line(`The studio for ${file} is at ${studio.url}`);
  out.line("Press Ctrl-C to stop it.", "dim");
  await stopped;
  await studio.close();
  return 0;
}
