import { readFile, writeFile } from "node:fs/promises";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { CAFE, DESK, edit, HOTEL, project, runSavedTest, serve } from "./support.js";

const save = (studio, more = {}) => studio.post("test", { sessionId: "s", name: "It works", ...more });

describe("a saved test", { timeout: 120_000 }, () => {
  it("replays a model's answers, a second call and approvals with no model", async () => {
    const file = await project(DESK);
    await writeFile("package.json", '{ "type": "module", "devDependencies": { "vitest": "4" } }');
    const studio = await serve(file);
    await studio.say("Please seat twenty", "Please seat two of us");
    for (const approved of [false, true]) {
      const { approvals } = await studio.say("Please refund me");
      await studio.play({ approval: { id: approvals[0].id, approved } });
    }
    await studio.say('Please note "quotes", `ticks`, \\ and */\nanother line');
    const { path, runner } = await save(studio);
    await edit(file, "const last =", 'throw new Error("The model was called");\nconst last =');
    expect(runner).toBe("vitest");
    expect(await runSavedTest(path, runner)).toContain("1 passed");
  });

  it("passes through a hand-off and a value that differs in every run, and fails once the bot changes", async () => {
    const file = await project(CAFE);
    const studio = await serve(file);
    await studio.play({});
    expect((await studio.say("Tea", "no", "12", "123")).status).toBe("handoff");
    await studio.play({ handBack: true });
    await studio.say("4821");
    const { path, warnings } = await save(studio);
    expect(warnings.join()).toContain("sensitive");
    expect(await runSavedTest(path)).toContain("# pass 1");
    await edit(file, 'data.drink === "Tea"', "false");
    await expect(runSavedTest(path)).rejects.toThrow('asking: expected "more", got "milk"');
  });

  it("reads a relative date on the day that it was said", async () => {
    const studio = await serve(await project(HOTEL));
    vi.useFakeTimers({ toFake: ["Date"], now: new Date("2099-03-01T23:59:00Z") });
    onTestFinished(() => vi.useRealTimers());
    await studio.say("Book a room at the Grand");
    vi.setSystemTime(new Date("2099-03-02T00:01:00Z"));
    await studio.say("tomorrow");
    const { path, source } = await save(studio);
    expect(source).toContain('date: "2099-03-03"');
    expect(await runSavedTest(path)).toContain("# pass 1");
  });

  it("is written beside the agent whatever its name, and never over another file", async () => {
    const studio = await serve(await project(CAFE));
    await studio.say("Tea");
    const { path, source } = await save(studio, { name: "../Café, again" });
    expect(path).toBe("test/cafe.cafe-again.test.ts");
    await studio.say("no");
    expect(await save(studio, { name: "cafe again" })).toEqual({
      status: 409,
      error: expect.stringContaining("exists"),
    });
    expect(await readFile(path, "utf8")).toBe(source);
  });

  it("is refused where it could not pass", async () => {
    const file = await project(DESK);
    const earlier = await serve(file, { sessionFile: "sessions.db" });
    expect((await save(earlier)).error).toContain("Talk to the bot first");
    await earlier.say("Please fail");
    expect((await save(earlier)).error).toContain("Turn 1 has a model call that failed");
    const later = await serve(file, { sessionFile: "sessions.db" });
    await later.say("Please seat two");
    expect((await save(later)).error).toContain("not recorded here");
  });
});
