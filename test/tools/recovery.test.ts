import { describe, expect, it } from "vitest";
import { bot, MODES, messagesOf } from "../support/bot.js";
import { calling, crashable, isPaired, resultsOf, spy } from "./support.js";

const booking = calling(["book", { room: 7 }]);
const keysOf = (tool) => [...new Set(tool.runs.map(({ key }) => key))];

describe.each(MODES)("a write in a turn that breaks off, through %s", (mode) => {
  it("is retried under its key when the worker died before the save", async () => {
    const { doomed, survivor, crash } = crashable();
    const book = spy("book", { handler: () => crash() });
    await expect(bot({ tools: [book], persistence: doomed }, mode).say("Book it", booking)).rejects.toThrow();
    const turn = await bot({ tools: [book], persistence: survivor }, mode).say("Did it work?", booking);
    expect(messagesOf(turn.requests[0])).toMatch(/"book".*"room":7.*outcome is unknown/);
    expect(book.runs).toHaveLength(2);
    expect(keysOf(book)).toHaveLength(1);
  });

  it("is resumed under its key when it had been approved", async () => {
    const { doomed, survivor, crash } = crashable();
    const book = spy("book", { approval: true, handler: () => crash() });
    const [first, second] = [doomed, survivor].map((persistence) => bot({ tools: [book], persistence }, mode));
    const [{ id }] = (await first.say("Book it", booking)).approvals;
    await expect(first.say({ approval: { id, approved: true } })).rejects.toThrow();
    await expect(second.say({ approval: { id, approved: false } })).rejects.toThrow("already decided");
    await second.say({ approval: { id, approved: true } });
    expect([book.runs.length, keysOf(book).length]).toEqual([2, 1]);
  });

  it("does not start unless its intent is saved", async () => {
    const { doomed, crash } = crashable();
    const book = spy("book");
    await expect(
      bot({ tools: [book], persistence: doomed }, mode).say("Book it", () => crash() ?? booking),
    ).rejects.toThrow();
    expect(book.runs).toEqual([]);
  });

  it("is not run again when the model failed after it", async () => {
    const book = spy("book", { handler: () => "R-1" });
    const { say } = bot({ tools: [book] }, mode);
    const message = { message: "Book it", messageId: "m1" };
    expect((await say(message, booking, new Error("Down"))).stoppedReason).toBe("llm_error");
    const turn = await say(message, booking);
    expect(messagesOf(turn.requests[0])).toContain('"result":"R-1"');
    expect(resultsOf(turn)).toEqual(["R-1"]);
    expect(book.runs).toHaveLength(1);
  });

  it("has one key for a retry, and a new one for a second booking", async () => {
    const book = spy("book", { handler: (_, __, run) => (run === 1 ? Promise.reject(new Error("Timeout")) : "ok") });
    const { say } = bot({ tools: [book] }, mode);
    await say("Book two", booking, booking, booking);
    await say("One more", booking);
    expect(book.runs.map(({ key }) => keysOf(book).indexOf(key))).toEqual([0, 0, 1, 2]);
  });

  it("keeps its key for a day when it threw, so that the user can ask for the retry", async () => {
    let hours = 0;
    const book = spy("book", { handler: () => Promise.reject(new Error("Timeout")) });
    const { say } = bot({ tools: [book], now: () => new Date(hours * 3_600_000) }, mode);
    for (hours of [0, 1, 26]) await say("Please try", booking, { message: "That failed." });
    expect(book.runs.map(({ key }) => keysOf(book).indexOf(key))).toEqual([0, 0, 1]);
  });

  it("is kept when the turn is stopped during it, and the calls behind it do not start", async () => {
    const stop = new AbortController();
    const [book, mail] = [spy("book", { handler: () => stop.abort() ?? "R-1" }), spy("mail")];
    const { say } = bot({ tools: [book, mail] }, mode);
    await expect(say({ message: "Book it", signal: stop.signal }, calling("book", "mail"))).rejects.toMatchObject({
      code: "aborted",
    });
    const next = await say("Well?", calling("book"), { message: "Booked." });
    expect([book.runs.length, mail.runs.length, next.message]).toEqual([1, 0, "Booked."]);
    expect(next.requests.every(isPaired)).toBe(true);
  });

  it("can be resumed when it was approved and then stopped", async () => {
    const stop = new AbortController();
    const book = spy("book", { approval: true, handler: ({ signal }) => stop.abort() ?? signal.throwIfAborted() });
    const { say } = bot({ tools: [book] }, mode);
    const approval = { id: (await say("Book it", booking)).approvals[0].id, approved: true };
    await expect(say({ approval, signal: stop.signal })).rejects.toMatchObject({ code: "aborted" });
    expect(resultsOf(await say({ approval }))).toEqual(["Done."]);
    expect(keysOf(book)).toHaveLength(1);
  });
});

describe.each(MODES)("calls and results stay paired, through %s", (mode) => {
  it("after a stop during a read that never ends", async () => {
    const stop = new AbortController();
    const { say, provider } = bot(
      { tools: [spy("look", { readOnly: true, handler: () => new Promise(() => stop.abort()) })] },
      mode,
    );
    await expect(say({ message: "Look", signal: stop.signal }, calling("look"))).rejects.toMatchObject({
      code: "aborted",
    });
    expect((await say("Hello?", { message: "Here." })).message).toBe("Here.");
    expect(provider.requests.every(isPaired)).toBe(true);
  });

  it.each([0, 1, 2, 3])("with a history window of %i", async (historyWindow) => {
    const { say, provider } = bot({ tools: [spy("look")], limits: { historyWindow } }, mode);
    for (const message of ["One", "Two", "Three"]) await say(message, calling("look", "look"));
    expect(provider.requests.map(isPaired)).toEqual(Array(6).fill(true));
  });
});
