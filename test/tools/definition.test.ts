import { describe, expect, it } from "vitest";
import { defineTool, ToolCreationError, ToolExecutionError, ToolManager } from "wayform";
import { z } from "zod";
import { bot, object, text } from "../support/bot.js";
import { calling, resultsOf, spy } from "./support.js";

describe("a tool's definition", () => {
  it.each([
    [{ id: "find room" }, "Rename it"],
    [{ handler: undefined }, "no `handler`"],
    [{ parameters: text }, "must describe an object"],
    [{ parameters: object({ a: { type: "text" } }) }, "not a usable schema"],
    [{ parameters: z.object({ when: z.date() }) }, "not a usable schema"],
    [{ maxCalls: 0 }, "above 0"],
    [{ approval: "always" }, "Use true or a function"],
    [{ needsApproval: true }, 'Did you mean "approval"'],
    [{ readonly: true }, 'Did you mean "readOnly"'],
    [{ capabilities: "net" }, "must be a list"],
    [{ verifyWith: "find" }, "the tool itself"],
    [{ verifyWith: "chek" }, 'unknown tool "chek"'],
  ])("is refused when declared: %#", (fault, message) => {
    const declare = () => bot({ tools: [{ id: "find", handler() {}, ...fault }] });
    expect(declare).toThrow(ToolCreationError);
    expect(declare).toThrow(message);
  });

  it("needs an id of its own", () => {
    expect(() => bot({ tools: [spy("find"), spy("find")] })).toThrow("another tool has this id");
    expect(() =>
      bot({ tools: [spy("find")], routes: [{ id: "r", tools: ["fnd"], steps: [{ reply: "Hi" }] }] }),
    ).toThrow('Did you mean "find"');
  });

  it("may give its parameters in Zod", async () => {
    const parameters = z.object({ nights: z.int().min(1) });
    const price = defineTool({ id: "price", parameters, handler: (_, { nights }) => nights * 90 });
    const turn = await bot({ tools: [price] }).say(
      "Price?",
      calling(["price", { nights: 0 }], ["price", { nights: 2 }]),
    );
    expect(turn.requests[0].tools[0].parameters).toMatchObject(object({ nights: { type: "integer", minimum: 1 } }));
    expect(resultsOf(turn)).toEqual([expect.stringContaining("must be >= 1"), "180"]);
  });
});

describe("a ToolManager by itself", () => {
  const toolContext = { data: { rate: 90 }, signal: new AbortController().signal };
  const manager = new ToolManager();
  const cause = new Error("Full");
  manager.register({
    id: "price",
    parameters: object({ nights: { type: "integer" } }),
    handler: ({ data }, { nights }) => data.rate * nights,
  });
  manager.register({ id: "book", handler: () => Promise.reject(cause) });

  it("runs a registered tool", async () => {
    expect(manager.list().map(({ id }) => id)).toEqual(["price", "book"]);
    expect(await manager.execute("price", { nights: 2 }, toolContext)).toBe(180);
  });

  it("fails with a ToolExecutionError", async () => {
    await expect(manager.execute("book", {}, toolContext)).rejects.toMatchObject({
      code: "tool_execution",
      toolId: "book",
      cause,
    });
    await expect(manager.execute("price", { nights: "2" }, toolContext)).rejects.toThrow(ToolExecutionError);
    await expect(manager.execute("none", {}, toolContext)).rejects.toThrow(ToolExecutionError);
    await expect(manager.execute("price", {}, { signal: AbortSignal.abort() })).rejects.toThrow("was not run");
  });
});
