import { describe, expect, it } from "vitest";
import { DocumentRetriever } from "wayform";
import { bot, hotel, MODES, messagesOf } from "../support/bot.js";
import { calling, eventsOf, offeredIn, spy } from "./support.js";

function finding(...passages) {
  const queries = [];
  const search = async (query) =>
    queries.push(query) && passages.map((passage, index) => ({ id: `d${index}`, score: 0.5, ...passage }));
  return { queries, search };
}

describe.each(MODES)("retrieval in a turn, through %s", (mode) => {
  it("shows the model the passages and gives them back as sources", async () => {
    const retriever = new DocumentRetriever([
      { id: "pets", url: "/pets", text: "Dogs are allowed." },
      "Parking is free.",
    ]);
    const turn = await bot({ retriever }, mode).say("Are dogs allowed?");
    expect(turn.sources).toEqual([{ id: "pets", url: "/pets", text: "Dogs are allowed.", score: 1 }]);
    expect(messagesOf(turn.requests[0])).toContain("Dogs are allowed.");
    expect(turn.requests).toHaveLength(1);
  });

  it("retrieves nothing for a plain answer, and something for a side question", async () => {
    const retriever = finding({ text: "Dogs are allowed." });
    const { say } = bot({ ...hotel().options, retriever }, mode);
    await say({});
    await say("Plaza", { values: { hotel: "Plaza" } });
    const plain = await say("Friday would suit us", { values: { date: "2027-01-15" } });
    expect([retriever.queries, plain.sources]).toEqual([[], undefined]);
    await say("Can my dog come?", { act: "aside" });
    expect(retriever.queries).toEqual(["Can my dog come?"]);
  });

  it("searches after all when the model finds a side question", async () => {
    const { say } = bot({ ...hotel().options, retriever: finding({ text: "Dogs are allowed." }) }, mode);
    await say({});
    const turn = await say(
      "my dog comes too, hope that works",
      { act: "aside", message: "A guess." },
      { message: "It does. Which hotel?" },
    );
    expect(turn.message).toBe("It does. Which hotel?");
    expect(messagesOf(turn.requests[1])).toContain("Dogs are allowed.");
  });

  it("fits passages to the budget, cutting only the first", async () => {
    const fitted = async (...texts) => {
      const retriever = finding(...texts.map((text) => ({ text })));
      return (await bot({ retriever, limits: { retrievalTokens: 3 } }, mode).say("Hi?")).sources.map(
        ({ text }) => text,
      );
    };
    expect(await fitted("12345", "12345678", "1234567")).toEqual(["12345", "1234567"]);
    expect(await fitted(`a😀😀😀${"b".repeat(50)}`, "longer")).toEqual(["a😀😀"]);
  });

  it.each([
    [0.75, ["step"], 0, 3],
    [0.74, ["web", "step"], 1, 10],
  ])("at a score of %f offers %j", async (score, offered, searches, rounds) => {
    const [web, step] = [spy("web", { search: true, readOnly: true }), spy("step")];
    const { say } = bot({ tools: [web, step], retriever: finding({ text: "Yes.", score }) }, mode);
    const turn = await say("Dogs?", calling("web"), ...Array(20).fill(calling("step")));
    expect([offeredIn(turn.requests[0]), web.runs.length, turn.toolTranscript.rounds.length]).toEqual([
      offered,
      searches,
      rounds,
    ]);
  });

  it("goes on without evidence when the search fails", async () => {
    const { say, agent } = bot({ retriever: { search: () => Promise.reject(new Error("No index")) } }, mode);
    const events = eventsOf(agent);
    expect((await say("Dogs?", { message: "I do not know." })).message).toBe("I do not know.");
    expect(events.find(({ type }) => type === "retrieval_error").details.error).toBe("No index");
  });

  it("answers from strong evidence without a model", async () => {
    const retriever = new DocumentRetriever(["Dogs are allowed.", "Parking is free."]);
    const { say } = bot({ ...hotel().options, provider: undefined, retriever }, mode);
    await say({});
    expect((await say("Are dogs allowed?")).message).toMatch(/^Dogs are allowed\.\s+Which hotel/);
  });
});
