import { Ajv } from "ajv";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Agent, END_ROUTE } from "wayform";
import { ScriptedProvider } from "wayform/testing";
import { MODES, object, send } from "../support/bot.js";

const SETTINGS = { seed: Number(process.env.FC_SEED ?? 2027), numRuns: Number(process.env.FC_RUNS ?? 250) };

const FIELDS = {
  n: { type: "integer", minimum: 0, maximum: 3 },
  size: { type: "string", enum: ["S", "M"] },
  ok: { type: "boolean" },
  word: { type: "string", minLength: 2 },
  tags: { type: "array", items: { type: "string", enum: ["x", "y"] }, maxItems: 2 },
};
const GOOD = { n: 1, size: "S", ok: false, word: "fine", tags: ["x"] };
const schema = object({ ...FIELDS, code: { type: "string" } });
const isValid = new Ajv().compile({ ...schema, additionalProperties: false });

const field = fc.constantFrom(...Object.keys(FIELDS));
const maybe = (arbitrary, freq = 2) => fc.option(arbitrary, { nil: undefined, freq });
const rarely = (arbitrary) => fc.oneof({ weight: 3, arbitrary: fc.constant(undefined) }, arbitrary);
const fields = fc.uniqueArray(field, { minLength: 1, maxLength: 2 });
const anyValue = fc.constantFrom(
  0,
  1,
  2,
  9,
  -1,
  "S",
  "m",
  "XL",
  true,
  false,
  "",
  "ab",
  "cd",
  null,
  [],
  ["x"],
  ["y", "x"],
  ["z"],
  { a: 1 },
);

const stepPlan = fc.record({
  kind: fc.constantFrom("ask", "ask", "ask", "tell", "wait", "confirm", "run", "run"),
  fields,
  isFixed: fc.boolean(),
  guard: rarely(fc.tuple(fc.constantFrom("when", "skipIf"), field)),
  jump: rarely(fc.tuple(field, fc.nat(7))),
  prepares: rarely(anyValue),
  failures: fc.constantFrom(0, 0, 1),
  maxAttempts: rarely(fc.constant(2)),
});
const plans = fc.array(fc.array(stepPlan, { minLength: 1, maxLength: 6 }), { minLength: 1, maxLength: 2 });

const someValues = fc.oneof(
  fc.dictionary(fc.oneof(field, fc.constantFrom("code", "nonsense")), anyValue, { maxKeys: 3, noNullPrototype: true }),
  fc.subarray(Object.entries(GOOD)).map(Object.fromEntries),
);
const answer = fc.oneof(
  {
    weight: 8,
    arbitrary: fc.record({
      route: rarely(fc.constantFrom("r0", "r1", "unknown")),
      act: maybe(
        fc.constantFrom("yes", "yes", "yes", "yes", "no", "cancel", "skip", "restart", "repeat", "aside", "unclear"),
      ),
      values: maybe(someValues),
      add: rarely(fc.record({ tags: anyValue })),
      clear: rarely(fields),
      asking: rarely(fc.constantFrom("s0", "s1", "s2", null)),
      message: rarely(fc.constant("")),
    }),
  },
  { weight: 3, arbitrary: fc.constant({ act: "yes" }) },
  fc.constantFrom(
    { raw: '{"route":"r0","act":"yes","values":[],"asking":null,"message":"cut' },
    { raw: "no json" },
    new Error("down"),
  ),
);

/** Builds the routes of a plan. Each run is recorded with all that the rules of side effects are judged by. */
function build(routePlans, { loops }) {
  const runs = [];
  const routes = routePlans.map((plan, routeIndex) => ({
    id: `r${routeIndex}`,
    steps: plan.map(({ kind, fields, isFixed, guard, jump, prepares, failures, maxAttempts }, index) => {
      const step = { id: `s${index}`, [isFixed ? "reply" : "prompt"]: `Step ${index}.` };
      const isTrue =
        (name) =>
        ({ data }) =>
          [1, "S", true, "ab"].includes(data[name]);
      if (guard && kind !== "confirm") step[guard[0]] = isTrue(guard[1]);
      if (prepares !== undefined) step.prepare = (_c, _d, turn) => turn.updateData({ code: prepares });
      if (jump) {
        const isBack = jump[1] <= index;
        const waits = plan.slice(jump[1], index + 1).some((other) => other.kind === "ask");
        if (!isBack || (loops && waits))
          step.next = [{ when: isTrue(jump[0]), to: jump[1] < plan.length ? `s${jump[1]}` : END_ROUTE }];
      }
      if (kind === "ask") return { ...step, collect: fields, ...(loops && { maxAttempts }) };
      if (kind !== "run") return { ...step, wait: kind === "wait", confirm: kind === "confirm" };
      const collected = plan.flatMap((other) => (other.kind === "ask" ? other.fields : []));
      const requires = fields.filter((name) => collected.includes(name));
      let left = failures;
      const run = ({ data, idempotencyKey }) => {
        const failed = left-- > 0;
        runs.push({ routeId: `r${routeIndex}`, index, data, requires, key: idempotencyKey, failed });
        if (failed) throw new Error("flaky");
      };
      return { ...step, requires, run };
    }),
  }));
  return { routes, runs };
}

function declare(routes, provider) {
  try {
    return new Agent({ name: "Test", schema, routes, provider });
  } catch (error) {
    // A jump inside a loop can open a way round that never waits, which is refused as it should be.
    fc.pre(!/never waits/.test(error.message));
    throw error;
  }
}

test("whatever the model says, the data stays valid, side effects keep their rules and every turn replies", async () => {
  const reached = { runs: 0, confirmedRuns: 0 };
  const turns = fc.array(fc.array(answer, { minLength: 1, maxLength: 2 }), { minLength: 6, maxLength: 16 });
  await fc.assert(
    fc.asyncProperty(plans, turns, fc.boolean(), fc.constantFrom(...MODES), async (routePlans, script, loops, mode) => {
      const { routes, runs } = build(routePlans, { loops });
      let queue = [];
      const agent = declare(
        routes,
        new ScriptedProvider(() => {
          const next = queue.shift() ?? {};
          if (next instanceof Error) throw next;
          return next;
        }),
      );
      /** By route, since its start: what was read back and got a yes, and the runs that succeeded. */
      const since = {};
      let checked = 0;
      let last;
      let saidYes;
      const faults = [];
      const judgeRuns = () => {
        for (const { routeId, index, data, requires, failed } of runs.slice(checked)) {
          const plan = routePlans[Number(routeId[1])];
          reached.runs++;
          if (requires.some((name) => data[name] === undefined)) faults.push("a run lacked what it requires");
          if (!loops && !failed && since[routeId].ran.includes(index)) faults.push("a run happened twice");
          if (!failed) since[routeId].ran.push(index);
          const isOnlyWayIn = plan[index - 1]?.kind === "confirm" && !plan.some(({ jump }) => jump?.[1] === index);
          if (!isOnlyWayIn) continue;
          reached.confirmedRuns++;
          const agreed = [saidYes, ...since[routeId].agreed].filter((yes) => yes?.at === `${routeId} s${index - 1}`);
          const asked = plan.slice(0, index).flatMap((step) => (step.kind === "ask" ? step.fields : []));
          const covers = (yes) => asked.every((name) => JSON.stringify(yes.data[name]) === JSON.stringify(data[name]));
          if (!agreed.some(covers)) faults.push("a run had no yes to its values");
        }
        checked = runs.length;
      };
      agent.addEventListener(({ type, details }) => {
        if (type === "route_end" || type === "route_start") judgeRuns();
        if (type === "route_start") since[details.routeId] ??= { ran: [], agreed: [] };
        if (type === "route_start") since[details.routeId].ran = [];
      });

      for (const [index, answers] of script.entries()) {
        queue = [...answers];
        const isYes = answers.some((given) => given.act === "yes" || given.raw);
        saidYes =
          isYes && last?.asking
            ? { at: `${last.session.currentRoute.id} ${last.asking.stepId}`, data: last.session.data }
            : undefined;
        const result = await send(agent, { sessionId: "s", message: `message ${index}` }, mode);
        judgeRuns();
        if (saidYes) since[saidYes.at.split(" ")[0]].agreed.push(saidYes);
        expect(isValid(result.session.data), JSON.stringify(result.session.data)).toBe(true);
        expect(result.message.trim()).not.toBe("");
        expect(result.usage.calls).toBeLessThanOrEqual(4);
        if (result.stoppedReason !== "llm_error") last = result;
      }
      expect(faults).toEqual([]);
      const succeeded = runs.filter(({ failed }) => !failed).map(({ key }) => key);
      expect(new Set(succeeded).size).toBe(succeeded.length);
    }),
    SETTINGS,
  );
  expect(reached.runs).toBeGreaterThan(50);
  expect(reached.confirmedRuns).toBeGreaterThan(0);
}, 120_000);

test("a cooperative user always finishes, after any amount of nonsense", async () => {
  await fc.assert(
    fc.asyncProperty(plans, fc.array(answer, { maxLength: 8 }), async (routePlans, nonsense) => {
      const { routes } = build(routePlans, { loops: false });
      let next = {};
      const agent = declare(
        routes,
        new ScriptedProvider(() => {
          const given = next;
          next = {};
          if (given instanceof Error) throw given;
          return given;
        }),
      );
      let count = 0;
      const say = (given) => {
        next = given;
        return agent.respond({ sessionId: "s", message: `message ${count++}` });
      };
      for (const given of nonsense) await say(given);
      let result = await say({ route: "r0" });
      let hasFinished = result.isRouteComplete;
      for (let turn = 0; turn < 40 && result.session.currentRoute; turn++) {
        const wanted = result.asking?.fields ?? [];
        result = await say(
          wanted.length > 0 ? { values: Object.fromEntries(wanted.map((name) => [name, GOOD[name]])) } : { act: "yes" },
        );
        hasFinished ||= result.isRouteComplete;
      }
      expect([hasFinished, result.session.currentRoute]).toEqual([true, undefined]);
    }),
    SETTINGS,
  );
}, 120_000);
