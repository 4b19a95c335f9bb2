import { describe, expect, it } from "vitest";
import { bot, MODES, messagesOf, object, text } from "../support/bot.js";
import { calling, spy } from "./support.js";

describe.each(MODES)("a tool that must be verified, through %s", (mode) => {
  function deployer(onCheck, onDeploy) {
    const check = spy("check", { readOnly: true, handler: (_, __, run) => onCheck(run) });
    const tools = [spy("deploy", { verifyWith: "check", handler: onDeploy }), check];
    return { check, ...bot({ tools, limits: { maxToolRounds: 5 } }, mode) };
  }
  const outcome = (passed) => [{ toolName: "deploy", verifiedWith: "check", passed }];

  it("holds back an answer until the check has passed", async () => {
    const answers = [calling("deploy"), { message: "Too soon." }, calling("check"), { message: "It is live." }];
    const turn = await deployer(() => true).say("Deploy", ...answers);
    expect(turn.message).toBe("It is live.");
    expect(messagesOf(turn.requests[2])).toContain("cannot answer until the tool check has succeeded");
    expect(turn.toolTranscript.verifications).toEqual(outcome(true));
  });

  it.each([
    ["false", () => false],
    ["{ ok: false }", () => ({ ok: false })],
    ["{ success: false }", () => ({ success: false })],
    ["an exception", () => Promise.reject(new Error("Down"))],
  ])("takes %s for a failed check, and looks again when asked", async (_, fail) => {
    const { say, check } = deployer((run) => (run === 1 ? fail() : true));
    const turn = await say("Deploy", calling("deploy", "check"), { message: "Too soon." }, calling("check"), {
      message: "Live.",
    });
    expect(check.runs).toHaveLength(2);
    expect(turn).toMatchObject({ message: "Live.", toolTranscript: { verifications: outcome(true) } });
  });

  it("does not count a check from before the call", async () => {
    const { say, check } = deployer(() => true);
    const turn = await say("Deploy", calling("check", "deploy"), { message: "Too soon." }, calling("check"), {
      message: "Live.",
    });
    expect(check.runs).toHaveLength(2);
    expect(turn.message).toBe("Live.");
  });

  it("tells the user when the rounds run out unverified", async () => {
    const turn = await deployer(() => false).say(
      "Deploy",
      calling("deploy", "check"),
      ...Array(9).fill({ message: "Sent." }),
    );
    expect(turn.message).toBe("Sent. I could not verify that it worked.");
    expect(messagesOf(turn.requests.at(-1))).toContain("claim no success");
    expect(turn.toolTranscript).toMatchObject({ limitReached: true, verifications: outcome(false) });
  });

  it("owes no check for a call that failed", async () => {
    const turn = await deployer(
      () => false,
      () => ({ ok: false }),
    ).say("Deploy", calling("deploy"), { message: "It failed." });
    expect(turn).toMatchObject({ message: "It failed.", toolTranscript: { verifications: [] } });
  });

  it("still owes the check when the turn is sent again", async () => {
    const { say } = deployer(() => true);
    await say("Deploy", calling("deploy"), new Error("Down"));
    expect((await say("Deploy", { message: "Too soon." }, calling("check"), { message: "Live." })).message).toBe(
      "Live.",
    );
  });

  it("brings the check along into a task, which fails without it", async () => {
    const run = (passes) => {
      const steps = [
        {
          id: "ship",
          task: "Deploy it",
          collect: ["url"],
          maxRounds: 2,
          tools: [spy("deploy", { verifyWith: "check" })],
        },
      ];
      const options = {
        schema: object({ url: text }),
        tools: [spy("check", { handler: () => passes })],
        routes: [{ id: "r", steps }],
      };
      return bot(options, mode).say(
        {},
        calling("deploy", "check"),
        { values: { url: "here" } },
        { values: { url: "here" } },
      );
    };
    expect((await run(true)).session.data).toEqual({ url: "here" });
    const failed = await run(false);
    expect(failed.error).toMatchObject({ type: "run", message: "The task's check did not pass." });
    expect(failed.session.data).toEqual({});
  });
});
