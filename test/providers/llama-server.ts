import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { tinyModel } from "./tiny-model.js";

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

/** Starts the `llama-server` on PATH, on loopback, with a model that writes well-formed nonsense. A token is a byte. */
export async function startLlamaServer({ contextSize = 16_384 } = {}) {
  const folder = await mkdtemp(join(tmpdir(), "wayform-llama-"));
  const file = join(folder, "tiny.gguf");
  await writeFile(file, tinyModel());
  const port = await freePort();
  const flags = `--host 127.0.0.1 --port ${port} -c ${contextSize} -t 1 -np 1 --seed 1 --cache-ram 0 --offline --no-webui`;
  const child = spawn("llama-server", ["-m", file, ...flags.split(" ")], { stdio: ["ignore", "ignore", "pipe"] });
  let log = "";
  let hasEnded = false;
  const note = (text: unknown) => {
    log = (log + text).slice(-4000);
  };
  child.on("error", note).stderr.on("data", note);
  const ended = new Promise((resolve) => child.on("close", resolve)).then(() => {
    hasEnded = true;
  });
  const stop = async () => {
    child.kill("SIGKILL");
    await ended;
    await rm(folder, { recursive: true, force: true });
  };

  const origin = `http://127.0.0.1:${port}`;
  for (const deadline = Date.now() + 50_000; !hasEnded && Date.now() < deadline; await sleep(100)) {
    const health = await fetch(`${origin}/health`).catch(() => undefined);
    if (health?.ok) return { baseURL: `${origin}/v1`, model: "tiny", stop };
  }
  await stop();
  throw new Error(`llama-server did not start:\n${log}`);
}
