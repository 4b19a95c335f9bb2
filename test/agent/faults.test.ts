import { describe, expect, test } from "vitest";
import { Agent, ProviderError } from "wayform";
import { ScriptedProvider } from "wayform/testing";
import { bot, hotel, MODES, messagesOf, object, STAY, send, text } from "../support/bot.js";

const form = {
  schema: object({ age: { type: "integer" }, name: text }),
  routes: [
    {
      id: "r",
      steps: [
        { id: "age", collect: ["age"] },
        { id: "name", collect: ["name"] },
      ],
    },
  ],
};
const HEAD = '{"route":null,"act":null,"values":[{"field":"age","value":41}],"asking":"name"';
const WHOLE = `${HEAD},"message":"Name?"}`;

describe.each(MODES)("faults, by %s", (mode) => {
  test.each([
    ["a code fence", `Sure:\n\`\`\`json\n${WHOLE}\n\`\`\`\nDone {ok}.`],
    ["the message first", `{"message":"Name?",${HEAD.slice(1)}}`],
    ["values as a map", '{"values":{"age":"41"},"asking":"name","message":" Name? "}'],
  ])("%s is accepted", async (_, raw) => {
    expect(await bot(form, mode).say("I am forty-one", { raw })).toMatchObject({
      message: "Name?",
      session: { data: { age: 41 } },
      usage: { calls: 1 },
    });
  });

  test.each([
    ["JSON cut in a value", HEAD.slice(0, -19)],
    ["JSON cut before the message", `${HEAD},"message":"`],
    ["nothing", ""],
    ["prose", "I think you are 41."],
    ["another object", '{"foo":1}'],
  ])("%s is tried once more, then a typed error that stores nothing", async (_, raw) => {
    const { agent, say } = bot(form, mode);
    const params = { message: "I am forty-one", messageId: "m1" };
    const failed = await say(params, { raw }, { raw });
    expect(failed).toMatchObject({
      stoppedReason: "llm_error",
      error: { type: "llm_call", details: { reason: "malformed_output" } },
      usage: { calls: 2 },
    });
    expect(failed.message).toBe("Sorry, I could not answer just now. Please send that again.");
    expect((await agent.sessions.get("s")).data).toEqual({});
    expect((await say(params, { raw }, { raw: WHOLE })).message).toBe("Name?");
    expect(await agent.sessions.history("s")).toMatchObject([{ content: "I am forty-one" }, { content: "Name?" }]);
  });

  test("a side effect waits until the answer that asks for it has ended well", async () => {
    const { options, bookings } = hotel();
    const { say } = bot(options, mode);
    await say("x", { values: STAY });
    const raw = '{"route":null,"act":"yes","values":[],"asking":null,"message":"Book';
    expect((await say("go on then, do it", { raw }, { raw })).stoppedReason).toBe("llm_error");
    expect(bookings).toEqual([]);
  });

  test("the rules keep a form going while the model is down, if asked to", async () => {
    const provider = new ScriptedProvider(() => Promise.reject(new ProviderError("server", "down")));
    const { say } = bot({ ...hotel().options, provider, fallbackToRules: true }, mode);
    expect(await say("A room at the Plaza please")).toMatchObject({
      message: "When, and for how many?",
      stoppedReason: "needs_input",
      error: { type: "llm_call" },
    });
  });

  test.each([
    [{ message: " \n\u200b" }, "invalid_input"],
    [{ message: 7 }, "invalid_input"],
    [{ message: "x".repeat(32_001) }, "message_too_long"],
    [{ sessionId: { $ne: null } }, "invalid_input"],
    [{ sessionId: "x".repeat(201) }, "invalid_input"],
    [{ sessionId: "" }, "invalid_input"],
    [{ messageId: "a\0" }, "invalid_input"],
    [{ context: JSON.parse('{"__proto__":{}}') }, "invalid_input"],
    [{ timeZone: "Nowhere" }, "invalid_input"],
    [{ locale: "not a locale" }, "invalid_input"],
    [{ userId: "someone-else" }, "forbidden"],
    [{ signal: AbortSignal.abort() }, "aborted"],
    [{ message: undefined, approval: { id: "a", approved: true } }, "approval_not_pending"],
  ])("bad input %# is refused and leaves the session whole", async (params, code) => {
    const { agent, say } = bot(form, mode);
    const { session } = await say("41", { values: { age: 41 } });
    await expect(say({ message: "hello", ...params })).rejects.toMatchObject({ code });
    expect(await agent.sessions.get("s")).toEqual(session);
    expect(await agent.sessions.history("s")).toHaveLength(2);
  });

  test("200 sessions at once share no data and no prompt text", async () => {
    const provider = new ScriptedProvider(
      async (request) => {
        const name = request.messages.at(-1).content;
        await new Promise((resolve) => setTimeout(resolve, Number(name.slice(5, -1)) % 7));
        return { values: { name }, message: `Hi ${name}` };
      },
      { chunkSize: 3 },
    );
    const agent = new Agent({ name: "Test", provider, rules: ["Serve {{context.who}}"], ...form });
    await Promise.all(
      Array.from({ length: 200 }, async (_, index) => {
        const name = `user-${index}.`;
        for (const _ of [1, 2]) {
          const result = await send(agent, { sessionId: `s${index}`, message: name, context: { who: name } }, mode);
          expect([result.message, result.session.data]).toEqual([`Hi ${name}`, { name }]);
        }
      }),
    );
    expect(provider.requests).toHaveLength(400);
    for (const request of provider.requests)
      expect(new Set((request.system + messagesOf(request)).match(/user-\d+/g)).size).toBe(1);
  });
});

describe("streaming", () => {
  test.each([1, 2, 3, 7])("text cut every %i units arrives whole, and before the answer ends", async (chunkSize) => {
    const message = 'こんにちは、山田さん 👨‍👩‍👧 "引用" \\ 😀 おいくつですか？';
    const escaped = JSON.stringify(message).replace("😀", "\\ud83d\\ude00");
    const raw = `{"route":null,"act":null,"values":[{"field":"name","value":"山田😀"}],"asking":"age","message":${escaped}}`;
    const agent = new Agent({ name: "Test", provider: new ScriptedProvider([{ raw }], { chunkSize }), ...form });
    let hasEnded = false;
    agent.addEventListener(({ type }) => {
      hasEnded ||= type === "model_success";
    });
    const chunks = [];
    for await (const chunk of agent.respondStream({ message: "山田です" })) chunks.push({ ...chunk, hasEnded });
    expect(chunks[0].hasEnded).toBe(false);
    expect(chunks.every(({ delta }) => delta.isWellFormed())).toBe(true);
    expect(chunks.at(-1)).toMatchObject({
      message,
      accumulated: message,
      session: { data: { name: "山田😀" } },
      metadata: { model: "scripted", finishReason: "stop" },
    });
  });

  test("an answer that breaks off mid-message is retried only while no one has seen it", async () => {
    const answers = [{ raw: `${HEAD},"message":"What is` }, { raw: WHOLE }];
    expect((await bot(form, "respond").say("I am forty-one", ...answers)).message).toBe("Name?");
    const streamed = await bot(form, "respondStream").say("I am forty-one", ...answers);
    expect(streamed).toMatchObject({ stoppedReason: "llm_error", message: expect.stringMatching(/^What is Sorry/) });
    expect(streamed.session.data).toEqual({});
  });

  test("chat keeps one session, and respond without an id opens a new one", async () => {
    const { agent } = bot(form);
    const ids = [await agent.chat("a"), await agent.chat("b"), await agent.respond({ message: "c" })].map(
      ({ session }) => session.id,
    );
    expect([ids[0] === ids[1], ids[0] === ids[2]]).toEqual([true, false]);
  });
});
