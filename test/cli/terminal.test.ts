import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { findProgram, lacks } from "../support/outside-program.js";
import { agentFile, run, scratch, WAYFORM } from "./run-cli.js";

const AGENT = agentFile(`provider: { async *stream(request) {
  const stalls = request.messages.at(-1).content.includes("Take your time");
  const whole = new ScriptedProvider([{ message: stalls ? "Let me think, never" : "Here I am." }], { chunkSize: 9999 });
  for await (const event of whole.stream(request)) {
    yield stalls ? { type: "text", text: event.text.split("never")[0] } : event;
    if (stalls) await new Promise((_, reject) => request.signal.addEventListener("abort", reject));
  }
} }`);

it.skipIf(lacks(findProgram("tmux"), "tmux")).each([
  ["C-d", 0],
  ["C-c", 130],
])("stops a reply on Ctrl-C, goes on, and leaves on %s", { timeout: 90_000 }, async (key, code) => {
  const cwd = scratch({ "a.ts": AGENT });
  const tmux = (...args) => run(["tmux", "-f", "/dev/null", "-S", join(cwd, "tmux"), ...args], { cwd });
  const shows = (pattern) =>
    expect.poll(async () => (await tmux("capture-pane", "-p")).stdout.trimEnd(), { timeout: 60_000 }).toMatch(pattern);
  await tmux("new-session", "-d", "sh", "-c", '"$@"; echo "exit $?"; sleep 100', "sh", ...WAYFORM, "chat", "a.ts");
  onTestFinished(async () => void (await tmux("kill-session")));

  await shows(/Bot: Here I am\.\nYou:$/);
  await tmux("send-keys", "Take your time", "Enter");
  await shows(/Bot: Let me think,$/);
  await tmux("send-keys", "C-c");
  await shows(/Stopped\.\nYou:$/);
  await tmux("send-keys", "/handback", "Enter");
  await shows(/there is none\.\nYou:$/);
  await tmux("send-keys", "Hello?", "Enter");
  await shows(/You: Hello\?\nBot: Here I am\.\nYou:$/);
  await tmux("send-keys", key);
  await shows(new RegExp(`\nexit ${code}$`));
});
