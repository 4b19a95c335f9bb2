import { expect, it, vi } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { agentFile, HOTEL, scratch, wayform } from "./run-cli.js";

vi.setConfig({ testTimeout: 120_000 });

it("gives help and its version", async () => {
  const [general, own, version] = await Promise.all([["--help"], ["chat", "-h"], ["-v"]].map((args) => wayform(args)));
  expect(general).toMatchObject({ code: 0, stdout: expect.stringMatching(/chat.*studio.*check.*graph/s) });
  expect(own).toMatchObject({ code: 0, stdout: expect.stringContaining("--session <file>") });
  expect(version).toMatchObject({ code: 0, stdout: `${manifest.version}\n` });
});

it.each([
  [[], "Usage: wayform"],
  [["talk"], 'Unknown command "talk"'],
  [["chat"], "Name the agent file"],
  [["chat", "a.ts", "b.ts"], 'Unexpected argument "b.ts"'],
  [["graph", "a.ts", "--port", "1"], "Unknown option '--port'"],
  [["chat", "a.ts", "--session="], "--session needs a value"],
  [["chat", HOTEL, "--time-zone", "Mars"], '"Mars" is not a time zone'],
  [["studio", HOTEL, "--port", "70000"], '--port is "70000"'],
])("exits with 2 on %j", async (args, message) => {
  expect(await wayform(args)).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
});

it("exits with 1 and one line when the file cannot be loaded", async () => {
  const stderr = "wayform: Cannot read gone.ts: there is no such file.\n";
  expect(await wayform(["chat", "gone.ts"])).toEqual({ code: 1, stdout: "", stderr });
});

it("ends although the agent file keeps a handle open", async () => {
  const cwd = scratch({ "a.ts": `${agentFile("")} setInterval(() => {}, 1000);` });
  expect((await wayform(["check", "a.ts"], { cwd })).code).toBe(0);
});
