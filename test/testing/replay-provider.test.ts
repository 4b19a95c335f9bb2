import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, it } from "vitest";
import { Agent, ProviderError } from "wayform";
import { Conversation, ReplayProvider, ScriptedProvider } from "wayform/testing";
import { hotel, STAY } from "../support/bot.js";

const folder = mkdtempSync(join(tmpdir(), "wayform-replay-"));
afterAll(() => rmSync(folder, { recursive: true }));
const newFile = () => join(folder, crypto.randomUUID(), "chat.json");

const rates = (handler = () => "90 a night") => ({ id: "rates", readOnly: true, handler });
const real = () =>
  new ScriptedProvider([
    { toolCalls: [{ name: "rates" }] },
    { values: { hotel: "Plaza" }, message: "90. When?" },
    { values: STAY },
  ]);

async function talk(provider, { now = "2027-01-08T10:00:00Z", second = "Friday, two of us", ...more } = {}) {
  const agent = new Agent({ name: "Test", provider, tools: [rates()], ...hotel().options, ...more });
  const chat = new Conversation(agent, { now });
  const { usage } = await chat.say("What does the Plaza cost?", { tools: ["rates"], reply: "90. When?" });
  await chat.say(second, { data: STAY });
  return { transcript: chat.transcript, usage };
}

async function recorded() {
  const file = newFile();
  return { file, first: await talk(new ReplayProvider(file, { provider: real })) };
}

describe("recording and replaying a model", () => {
  it("replays on another day, without making the real provider", async () => {
    const { file, first } = await recorded();
    const provider = () => {
      throw new Error("No key");
    };
    expect(await talk(new ReplayProvider(file, { provider }), { now: "2027-01-09T17:45:00Z" })).toEqual(first);
  });

  it("shows where the conversation has diverged", async () => {
    const { file } = await recorded();
    await expect(talk(new ReplayProvider(file), { second: "Saturday, two of us" })).rejects.toThrow(
      /diverged from .*chat\.json.*\n {2}recorded: user: Friday, two of us\n {2}now: +user: Saturday, two of us/,
    );
  });

  it("says when the agent has changed", async () => {
    const { file } = await recorded();
    await expect(talk(new ReplayProvider(file), { rules: ["Be brief"] })).rejects.toThrow("instructions, routes");
  });

  it("gives each answer once", async () => {
    const provider = new ReplayProvider((await recorded()).file);
    await talk(provider);
    await expect(talk(provider)).rejects.toThrow("more model calls than were recorded");
  });

  it("looks past text that it is told to ignore", async () => {
    const [file, ignore] = [newFile(), [/quote [\w-]+/]];
    const tools = [rates(() => `90 a night, quote ${crypto.randomUUID()}`)];
    await talk(new ReplayProvider(file, { provider: real, ignore }), { tools });
    await talk(new ReplayProvider(file, { ignore }), { tools });
    await expect(talk(new ReplayProvider(file), { tools })).rejects.toThrow("diverged");
  });

  it("records anew when asked", async () => {
    const { file } = await recorded();
    await talk(new ReplayProvider(file, { provider: real, record: true }), { second: "Two, on Friday" });
    expect(readFileSync(file, "utf8")).toContain("Two, on Friday");
    expect(readFileSync(file, "utf8")).not.toContain("Friday, two of us");
  });

  it("writes neither the provider's settings nor its failures", async () => {
    const [good, bad] = [newFile(), newFile()];
    await talk(new ReplayProvider(good, { provider: Object.assign(real(), { apiKey: "sk-secret" }) }));
    expect(readFileSync(good, "utf8")).not.toContain("sk-secret");
    const provider = new ScriptedProvider([new ProviderError("auth", "Wrong key sk-secret")]);
    await expect(talk(new ReplayProvider(bad, { provider }))).rejects.toThrow("Wrong key");
    expect(existsSync(bad)).toBe(false);
  });

  it("names the fix for a missing or broken file", async () => {
    expect(() => new ReplayProvider(newFile())).toThrow("pass a `provider` to record");
    const { file } = await recorded();
    writeFileSync(file, "{");
    expect(() => new ReplayProvider(file)).toThrow("Delete it to record it again");
  });
});
