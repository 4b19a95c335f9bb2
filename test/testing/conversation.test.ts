import { describe, expect, it } from "vitest";
import { Agent } from "wayform";
import { Conversation, ScriptedProvider } from "wayform/testing";
import { hotel, messagesOf, STAY } from "../support/bot.js";

function booking(answers, reserve) {
  const provider = new ScriptedProvider(answers);
  return { provider, agent: new Agent({ name: "Test", provider, ...hotel(reserve).options }) };
}

function refunds() {
  const refund = { id: "refund", approval: true, handler: () => "refunded" };
  const provider = new ScriptedProvider([{ toolCalls: [{ name: "refund" }] }, { message: "That is settled." }]);
  return new Conversation(new Agent({ name: "Test", provider, tools: [refund] }));
}

describe("a test conversation", () => {
  it("checks data, question, route, reply and side effects turn by turn", async () => {
    const chat = new Conversation(booking([{ message: "Which hotel?" }, { values: STAY }, { act: "yes" }]).agent);
    await chat.start({ route: "book", asking: "hotel", choices: ["Grand", "Plaza"], reply: "Which hotel", calls: 1 });
    await chat.say("The Plaza, Friday, two", { data: { ...STAY, code: undefined }, asking: "check", ran: [] });
    const last = await chat.say("yes", { ran: ["reserve"], reply: /code is R-\d/, route: null, complete: true });
    expect(last.session.data.code).toBe("R-1");
  });

  it.each([
    [{ data: { guests: 3 } }, "data.guests: expected 3, got 2"],
    [{ data: { guests: undefined } }, "data.guests: expected nothing, got 2"],
    [{ data: { code: "R-1" } }, 'data.code: expected "R-1", got nothing'],
    [{ asking: null }, 'asking: expected null, got "check"'],
    [{ choices: [] }, 'choices: expected [], got ["yes","no"]'],
    [{ route: "other" }, 'route: expected "other", got "book"'],
    [{ reply: "Booked" }, 'reply: expected to find "Booked"'],
    [{ reply: /Booked/ }, "reply: expected to find /Booked/"],
    [{ stoppedReason: "no_route" }, 'stoppedReason: expected "no_route", got "needs_input"'],
    [{ complete: true }, "complete: expected true, got false"],
    [{ ran: ["reserve"] }, 'ran: expected ["reserve"], got []'],
    [{ tools: ["find"] }, 'tools: expected ["find"], got []'],
    [{ approvals: ["find"] }, 'approvals: expected ["find"], got []'],
    [{ error: "run" }, 'error: expected "run", got null'],
    [{ calls: 0 }, "calls: expected 0, got 1"],
    [{ askng: "check" }, "askng: no such expectation"],
  ])("fails on %o", async (expected, line) => {
    const chat = new Conversation(booking([{ values: STAY }]).agent);
    await expect(chat.say("The Plaza, Friday, two", expected)).rejects.toThrow(line);
  });

  it("prints the whole transcript with a failure", async () => {
    const answers = [{ values: { hotel: "Plaza" }, message: "When?" }, { message: "Which day?" }];
    const chat = new Conversation(booking(answers).agent);
    await chat.say("The Plaza I think");
    const failure = await chat.say("sometime soon", { asking: "check" }).catch((error) => error);
    expect(failure.name).toBe("AssertionError");
    expect(failure.message).toBe(`Turn 2 did not go as expected:
  asking: expected "check", got "stay"

Transcript:
1. user: The Plaza I think
   bot:  When?
   [needs_input, route book, asking stay, data {"hotel":"Plaza"}]
2. user: sometime soon
   bot:  Which day?
   [needs_input, route book, asking stay, data {"hotel":"Plaza"}]`);
  });

  it("fails on a fault that the test did not foresee", async () => {
    await expect(new Conversation(booking([]).agent).say("hello there")).rejects.toThrow("no answer for call 1");
    await new Conversation(booking([]).agent).say("hello there", { stoppedReason: "llm_error" });
    await expect(new Conversation(booking([]).agent).say("x".repeat(40_000))).rejects.toThrow("Turn 1 was rejected");
  });

  it("sets the clock and the time zone", async () => {
    const { agent, provider } = booking([{}]);
    await new Conversation(agent, { now: "2031-03-04T23:30:00Z", timeZone: "Asia/Tokyo" }).say("hello there");
    expect(messagesOf(provider.requests[0])).toContain("2031-03-05 08:30");
  });

  it("approves and declines", async () => {
    const [first, second] = [refunds(), refunds()];
    for (const chat of [first, second]) await chat.say("Refund me", { approvals: ["refund"], tools: [] });
    await first.approve({ tools: ["refund"], approvals: [] });
    await second.decline({ tools: [], approvals: [] });
    await expect(second.approve()).rejects.toThrow("No call is waiting to be approved");
  });

  it("keeps apart the side effects of two conversations with one agent", async () => {
    const { agent } = booking((request) =>
      messagesOf(request).includes("waiting at check") ? { act: "yes" } : { values: STAY },
    );
    const chats = [new Conversation(agent), new Conversation(agent)];
    for (const chat of chats) await chat.say("The Plaza, Friday, two");
    const results = await Promise.all(chats.map((chat) => chat.say("yes", { ran: ["reserve"] })));
    expect(results[0].session.id).not.toBe(results[1].session.id);
  });
});
