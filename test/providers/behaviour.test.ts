import { describe, expect, it } from "vitest";
import { Agent, MemoryAdapter } from "wayform";
import { hotel, MODES, NOW, object, STAY, send, text } from "../support/bot.js";
import {
  ASK_COVERAGE,
  answer,
  COVERED,
  call,
  coverage,
  exchangeOf,
  formOf,
  LOOKUP,
  LOOKUP_CALL,
  user,
} from "./calls.js";
import { ANTHROPIC, GEMINI, liveTargets, serve, VENDORS } from "./vendors/index.js";

// These cases hold for any capable model, so they also run on the real vendors named in WAYFORM_LIVE.
// `start` takes the replies that a loopback server gives, and a real vendor ignores them.
const OLDER = [
  { ...GEMINI, name: "gemini 2.5", model: "gemini-2.5-flash" },
  { ...ANTHROPIC, name: "claude 4.5", model: "claude-haiku-4-5" },
];
const TARGETS = [
  ...[...VENDORS, ...OLDER].map((vendor) => ({ name: vendor.name, start: (replies) => serve(vendor, replies) })),
  ...liveTargets(),
];

const ASK_LOOKUP = [user("Use the lookup tool on postcode N1, then tell me the plan's name.")];

describe.each(TARGETS)("$name", { timeout: 180_000 }, ({ start }) => {
  it("streams text, then finishes once with its usage", async () => {
    const { provider } = await start([{ text: "Paris." }]);
    const { text, events, finish } = await call(provider, { messages: [user("What is the capital of France?")] });
    expect(text).toContain("Paris");
    expect(events.filter(({ type }) => type !== "text")).toEqual([finish]);
    expect(finish.finishReason).toBe("stop");
    expect(finish.usage.input).toBeGreaterThan(finish.usage.cached);
    expect(finish.usage.output).toBeGreaterThan(finish.usage.reasoning);
  });

  it("answers to a schema with keywords that its vendor refuses", async () => {
    const properties = {
      city: { type: "string", minLength: 2, pattern: "^[A-Z]" },
      size: { type: ["string", "null"], enum: ["small", "large", null] },
      rank: { oneOf: [{ type: "integer", minimum: 1, maximum: 1 }, { const: "unranked" }] },
      tags: { type: "array", items: text, minItems: 2, uniqueItems: true },
    };
    const wanted = { city: "Paris", size: null, rank: 1, tags: ["a", "b"] };
    const { provider } = await start([{ text: JSON.stringify(wanted) }]);
    const schema = object(properties, { required: Object.keys(properties) });
    const reply = await call(provider, { schema, messages: [user(`Answer exactly ${JSON.stringify(wanted)}`)] });
    expect(JSON.parse(reply.text)).toEqual(wanted);
  });

  it("takes messages in any order of roles, blank ones and half characters", async () => {
    const said = (content) => ({ role: "assistant", content });
    const messages = [
      said("Hi!"),
      said("Well?"),
      user("My cat is Tom \ud83d"),
      said(" "),
      user(""),
      user("Name my cat."),
    ];
    const { provider } = await start([{ text: "Tom" }, { text: "Tom" }]);
    expect((await call(provider, { messages })).text).toContain("Tom");
    expect((await call(provider, { messages: [...messages, said("Let me think.")] })).text).toContain("Tom");
  });

  it("calls a tool, and goes on from its stored replay", async () => {
    const { provider } = await start([{ calls: [LOOKUP_CALL] }, { text: "Plan Z-42." }]);
    const first = await call(provider, { messages: ASK_LOOKUP, tools: [LOOKUP] });
    expect(first.finish.finishReason).toBe("tool_calls");
    expect(JSON.parse(first.calls[0].arguments)).toEqual({ postcode: "N1" });
    const messages = [...ASK_LOOKUP, ...exchangeOf(first, "plan Z-42"), user("No more calls. Answer now.")];
    expect((await call(provider, { messages, tools: [LOOKUP], toolChoice: "none" })).text).toContain("Z-42");
  });

  it.each(MODES)("books a room by %s, with one call for three fields", async (mode) => {
    const { provider } = await start([answer("", STAY, "check"), answer("", {}, null, "yes")]);
    const { options, bookings } = hotel();
    const agent = new Agent({ name: "Concierge", now: () => NOW, provider, ...options });
    const first = await send(agent, { sessionId: "s", message: "The Plaza for 2 on 15 January" }, mode);
    expect(first).toMatchObject({ session: { data: STAY }, asking: { stepId: "check" }, usage: { calls: 1 } });
    const second = await send(agent, { sessionId: "s", message: "That all looks right to me, go ahead" }, mode);
    expect(second.message).toContain("Booked. Your code is R-1.");
    expect(bookings).toHaveLength(1);
  });

  it("fills 60 fields from one message", async () => {
    const { options, values } = formOf(60);
    const { provider } = await start([answer("", values)]);
    const message = Object.entries(values)
      .map(([name, value]) => `${name} is ${value}`)
      .join("; ");
    const result = await new Agent({ name: "Clerk", provider, ...options }).respond({ message });
    expect(result.session.data).toEqual(values);
    expect(result.isRouteComplete).toBe(true);
  });

  it.each(MODES)("collects a field and calls a tool in one turn, by %s", async (mode) => {
    const { provider } = await start([{ calls: [LOOKUP_CALL] }, COVERED]);
    const { options, runs } = coverage();
    const result = await send(new Agent({ provider, ...options }), ASK_COVERAGE, mode);
    expect(runs).toEqual([{ postcode: "N1" }]);
    expect(result.session.data).toEqual({ postcode: "N1" });
    expect(result.message).toContain("Z-42");
  });

  it("uses a tool that another tool added within the turn", async () => {
    const { provider } = await start([
      { calls: [{ name: "unlock", arguments: {} }] },
      { calls: [LOOKUP_CALL] },
      COVERED,
    ]);
    const { options, runs } = coverage();
    const description = "Makes the lookup tool available. Call it first.";
    const tools = [{ id: "unlock", description, handler: () => void tools.push(...options.tools) }];
    const agent = new Agent({ provider, ...options, tools: [{ listTools: async () => ({ tools: [...tools] }) }] });
    const result = await agent.respond(ASK_COVERAGE);
    expect(runs).toEqual([{ postcode: "N1" }]);
    expect(result.message).toContain("Z-42");
  });

  it.each([
    ["the same instructions", {}],
    ["instructions that a release has changed", { personality: "Cheerful" }],
  ])("resumes an approval in a new agent with %s", async (_, changes) => {
    const { provider } = await start([{ calls: [LOOKUP_CALL] }, COVERED]);
    const { options, runs } = coverage({ approval: true });
    const shared = { ...options, provider, persistence: { adapter: new MemoryAdapter() } };
    const { approvals } = await new Agent(shared).respond(ASK_COVERAGE);
    expect(runs).toEqual([]);
    const approval = { id: approvals[0].id, approved: true };
    const result = await new Agent({ ...shared, ...changes }).respond({ sessionId: "s", approval });
    expect(runs).toEqual([{ postcode: "N1" }]);
    expect(result.message).toContain("Z-42");
  });

  it("fills a task step's field with a tool", async () => {
    const { provider } = await start([
      { calls: [LOOKUP_CALL] },
      { text: '{"values":[{"field":"plan","value":"Z-42"}]}' },
    ]);
    const task = "Look up postcode N1, and give the code of its plan and nothing else.";
    const steps = [
      { id: "find", task, collect: ["plan"], tools: coverage().options.tools },
      { id: "tell", reply: "Your plan is {{data.plan}}." },
    ];
    const routes = [{ id: "plan", title: "Find the plan", steps }];
    const result = await new Agent({ name: "Clerk", provider, schema: object({ plan: text }), routes }).respond({});
    expect(result.message).toBe("Your plan is Z-42.");
  });
});
