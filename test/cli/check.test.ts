import { describe, expect, it, vi } from "vitest";
import { Agent, END_ROUTE } from "wayform";
import { checkAgent } from "../../src/check/index.js";
import { hotel, object, text } from "../support/bot.js";
import { agentFile, HOTEL, scratch, wayform } from "./run-cli.js";

vi.setConfig({ testTimeout: 120_000 });

const schema = object({ kind: text, price: { type: "number" } });
const ask = { id: "ask", collect: ["kind"] };
const bill = { id: "bill", requires: ["price"], reply: "That is {{data.price}}." };
// Opaque, as a call to another system is: nothing in its source names a field.
const call = () => Promise.resolve({});
const quote = { id: "quote", run: call };
const isBig = ({ data }) => data.kind === "big";

const agentOf = (steps, options = {}, route = {}) =>
  new Agent({ name: "T", schema, routes: [{ id: "r", steps, ...route }], ...options });
const found = (rule, ...args) => checkAgent(agentOf(...args)).filter((finding) => finding.rule === rule);

it("finds nothing in a correct agent", () => {
  expect(checkAgent(new Agent({ name: "T", ...hotel().options }))).toEqual([]);
});

describe("unreachable steps", () => {
  const ids = (steps) => found("unreachable-step", steps).map(({ stepId }) => stepId);

  it("finds a step that is jumped over, and what follows only from it", () => {
    expect(ids([{ ...ask, next: "d" }, { id: "b" }, { id: "c" }, { id: "d" }])).toEqual(["b", "c"]);
  });

  it("finds the target of a branch that comes after one that always holds", () => {
    expect(ids([{ ...ask, next: [{ to: END_ROUTE }, { when: isBig, to: "b" }] }, { id: "b" }])).toEqual(["b"]);
  });

  it("finds the error step of a step that cannot fail", () => {
    expect(ids([{ ...ask, next: END_ROUTE, onError: "b" }, { id: "b" }])).toEqual(["b"]);
  });

  it.each([
    ["an error", [{ ...quote, next: END_ROUTE, onError: "b" }, { id: "b" }]],
    ["too many attempts", [{ ...ask, next: END_ROUTE, maxAttempts: 2, onMaxAttempts: "b" }, { id: "b" }]],
    ["passing an early exit", [{ id: "a", when: isBig, next: END_ROUTE }, { id: "b" }]],
    ["being sent back", [{ id: "a", next: "c" }, ask, { id: "c", requires: ["kind"] }]],
  ])("accepts a step that is reached by %s", (_, steps) => expect(ids(steps)).toEqual([]));
});

describe("routes that cannot end", () => {
  it("names the loop, though another arm ends", () => {
    const steps = [
      { ...ask, next: [{ when: isBig, to: END_ROUTE }] },
      { id: "b", wait: true },
      { id: "c", next: "b" },
    ];
    expect(found("endless-route", steps)).toMatchObject([{ message: expect.stringContaining('through "b", "c".') }]);
  });

  it("accepts a loop with a way out", () => {
    expect(found("endless-route", [ask, { id: "b", next: [{ when: isBig, to: "ask" }] }])).toEqual([]);
  });
});

describe("requires", () => {
  it.each([
    ["before it", [ask, bill]],
    ["before it", [ask, bill, quote]],
    ["before it", [ask, { ...bill, run: call, prepare: call }]],
    ["before it", [ask, bill, { ...quote, next: [{ when: isBig, to: "ask" }] }]],
    ['when "ask" goes to "bill"', [{ ...ask, next: [{ when: isBig, to: "bill" }] }, quote, bill]],
    ['when "quote" is skipped', [ask, { ...quote, when: isBig }, { id: "between" }, bill]],
    ['when "quote" fails', [ask, { ...quote, onError: "sorry", next: "bill" }, { id: "sorry" }, bill]],
    ['when "find" is skipped', [ask, { id: "find", task: "Find it", collect: ["price"], skipIf: isBig }, bill]],
  ])("finds a field that nothing provides %s", (gap, steps) => {
    const message = expect.stringContaining(`step "bill": it requires "price", which nothing provides ${gap}.`);
    expect(found("unmet-requires", steps)).toMatchObject([{ severity: "error", field: "price", message }]);
  });

  it("reports what does fail in a conversation", async () => {
    const agent = agentOf([{ ...quote, when: () => false }, bill], { initialData: { kind: "big" } });
    expect(checkAgent(agent)).toMatchObject([{ rule: "unmet-requires" }]);
    expect((await agent.chat()).stoppedReason).toBe("prepare_error");
  });

  const hasPrice = ({ data }) => data.price !== undefined;
  const tool = { id: "lookup", handler: call };
  it.each([
    ["an earlier run", [quote, bill]],
    ["an earlier hook", [{ ...ask, finalize: call }, bill]],
    ["a task", [{ id: "find", task: "Find it", collect: ["price"] }, bill]],
    ["a collector on another path", [{ ...ask, next: [{ when: isBig, to: "bill" }] }, { collect: ["price"] }, bill]],
    ["a later collector", [bill, { collect: ["price"] }]],
    ["the route's requiredFields", [bill], {}, { requiredFields: ["price"] }],
    ["the route's initialData", [bill], {}, { initialData: { price: 1 } }],
    ["the agent's initialData", [bill], { initialData: { price: 1 } }],
    ["an update hook", [ask, bill], { hooks: { onDataUpdate: call } }],
    ["a tool that the model calls", [ask, bill], { tools: [tool] }],
    ["a run that is skipped when it is there", [{ ...quote, skipIf: hasPrice }, bill]],
    ["a run under the same condition", [ask, { ...quote, when: isBig }, { ...bill, when: isBig }]],
    ["one of two runs", [ask, { ...quote, when: isBig }, { id: "other", run: call, skipIf: isBig }, bill]],
    ["the time its own condition holds", [ask, { ...bill, when: hasPrice }]],
  ])("accepts a field that is provided by %s", (_, ...args) => expect(found("unmet-requires", ...args)).toEqual([]));

  it("does not count a tool that only a later step runs", () => {
    expect(found("unmet-requires", [bill, { run: "lookup" }], { tools: [tool] })).toHaveLength(1);
  });

  it("warns when another route must come first, unless something sees to it", () => {
    const check = (first, second) => {
      const routes = [
        { id: "first", steps: [{ collect: ["kind", "price"] }], ...first },
        { id: "second", steps: [bill], ...second },
      ];
      return checkAgent(new Agent({ name: "T", schema, routes }));
    };
    expect(check()).toMatchObject([{ severity: "warning", message: expect.stringContaining('route "first"') }]);
    expect(check({ onComplete: "second" })).toEqual([]);
    expect(check({}, { when: hasPrice })).toEqual([]);
  });

  it("takes the app's word for the fields that it sets, if they exist", () => {
    expect(checkAgent(agentOf([ask, bill]), { provided: ["price"] })).toEqual([]);
    expect(() => checkAgent(agentOf([ask, bill]), { provided: ["prize"] })).toThrow('Did you mean "price"?');
  });
});

describe("fields that are never collected", () => {
  it("is an error when no code could set them, and a warning when nothing names them", () => {
    expect(found("never-collected", [ask])).toMatchObject([{ field: "price", severity: "error" }]);
    expect(found("never-collected", [ask, quote])).toMatchObject([{ field: "price", severity: "warning" }]);
  });

  it.each([
    ["code writes", [ask, { run: () => ({ price: 1 }) }]],
    ["a template reads after code", [ask, { ...quote, reply: "{{data.price}}" }]],
    ["the route lists", [ask], {}, { optionalFields: ["price"] }],
  ])("accepts one that %s", (_, ...args) => expect(found("never-collected", ...args)).toEqual([]));
});

describe("templates", () => {
  const nested = object({
    kind: text,
    address: object({ zip: text }),
    extras: object({}, { additionalProperties: true }),
    items: { type: "array", items: object({ name: text }) },
  });
  const messages = (reply) => found("unknown-field", [{ id: "a", reply }], { schema: nested }).map((f) => f.message);

  it.each([
    ["{{data.kidn}} {{data.kidn}}", 'step "a", `reply`, {{data.kidn}}: unknown field "kidn". Did you mean "kind"?'],
    ["{{kind}}", "Write {{data.kind}}."],
    ["{{dat.kind}}", 'Did you mean "data"?'],
    ["{{data.address.zap}}", 'Did you mean "zip"?'],
    ["{{data.kind.name}}", 'type string has no "name"'],
    ["{{#if data.nope}}x{{/if}}", '"nope"'],
    ["{{#if data.kind}}x{{else if data.nope}}y{{/if}}", '"nope"'],
    ["{{#each data.items}}{{nme}}{{/each}}", 'Did you mean "name"?'],
    ["{{#each data.items}}{{data.kind}}{{/each}}", 'unknown field "data"'],
    ["{{#each data.items as |item|}}{{item.nme}}{{/each}}", 'Did you mean "name"?'],
    ["{{#with data.address}}{{../data.nope}}{{/with}}", '"nope"'],
    ["{{#each context.rows}}{{@root.data.nope}}{{/each}}", '"nope"'],
    ["{{#if (lookup data.nope 0)}}x{{/if}}", '"nope"'],
  ])("finds the fault in %s", (template, fault) =>
    expect(messages(template)).toEqual([expect.stringContaining(fault)]),
  );

  it.each([
    "{{data.kind}} {{{data.address.zip}}} {{data.[kind]}} {{context.any.thing}} {{session.id}} {{this.data.kind}}",
    "{{data.items.length}} {{data.items.[0].name}} {{data.extras.anything}}",
    "{{#each data.items}}{{@index}} {{name}} {{this.name}} {{../data.kind}}{{else}}{{data.kind}}{{/each}}",
    "{{#each data.items as |item at|}}{{at}} {{item.name}}{{#if name}}{{../data.kind}}{{/if}}{{/each}}",
    "{{#with data.address}}{{zip}}{{/with}} {{#each data.address}}{{@key}}{{this}}{{/each}}",
    "{{#data.items}}{{name}}{{/data.items}} {{^data.items}}{{data.kind}}{{/data.items}}",
    "{{! data.nope }} \\{{data.nope}} data.nope",
  ])("accepts %s", (template) => expect(messages(template)).toEqual([]));

  it("reads the agent's and the route's templates too", () => {
    const bad = "{{data.nope}}";
    const options = { goal: bad, rules: [bad], terms: [{ name: "t", description: bad }] };
    const steps = [{ prompt: bad, guidelines: [{ action: bad }] }, { task: bad }];
    expect(found("unknown-field", steps, options, { prohibitions: [bad] })).toHaveLength(7);
  });

  it("knows the collected fields when there is no schema, unless code may add others", () => {
    const say = { reply: "{{data.kind}} {{data.nope}}" };
    expect(found("unknown-field", [ask, say], { schema: undefined })).toHaveLength(1);
    expect(found("unknown-field", [ask, quote, say], { schema: undefined })).toEqual([]);
  });
});

it("finds an unknown onComplete in a route that was added later", () => {
  const agent = new Agent({ name: "T" });
  agent.createRoute({ id: "a", onComplete: "gone" }).initialStep.nextStep(ask).endRoute();
  expect(checkAgent(agent)).toMatchObject([{ rule: "definition", message: expect.stringContaining('"gone"') }]);
});

describe("wayform check", () => {
  it("passes the example, even when strict", async () => {
    const { code, stdout } = await wayform(["check", HOTEL, "--strict"]);
    expect({ code, stdout }).toEqual({ code: 0, stdout: `${HOTEL}: no problems in 3 routes.\n` });
  });

  it("exits with 1 on an error, and on a warning only when strict", async () => {
    const withStep = (step) => agentFile(`schema: ${JSON.stringify(schema)}, routes: [{ id: "r", steps: [${step}] }]`);
    const cwd = scratch({
      "error.ts": withStep('{ collect: ["kind", "price"], prompt: "{{data.prize}}" }'),
      "warning.ts": withStep('{ collect: ["kind"], run() {} }'),
    });
    const [error, warning, strict, provided] = await Promise.all(
      [
        ["error.ts"],
        ["warning.ts", "--json"],
        ["warning.ts", "--strict"],
        ["warning.ts", "--strict", "--provided", "kind, price"],
      ].map((args) => wayform(["check", ...args], { cwd })),
    );
    expect([error.code, warning.code, strict.code, provided.code]).toEqual([1, 0, 1, 0]);
    expect(error.stdout).toMatch(/^error .*"price"\? \[unknown-field\]\nerror.ts: 1 error and 0 warnings in 1 route/);
    expect(JSON.parse(warning.stdout)).toMatchObject([{ severity: "warning", field: "price" }]);
  });
});
