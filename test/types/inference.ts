// Compiled, never run: a wrong type or an unused @ts-expect-error fails the test beside it.
import { expectTypeOf } from "vitest";
import { Agent, defineRoute, defineSchema, END_ROUTE } from "wayform";
import { z } from "zod";

const schema = defineSchema({
  type: "object",
  properties: {
    hotel: { type: "string", enum: ["Grand", "Plaza"] },
    guests: { type: "integer" },
    note: { type: ["string", "null"] },
    address: { type: "object", properties: { city: { type: "string" }, zip: { type: "string" } }, required: ["city"] },
    items: { type: "array", items: { type: "object", properties: { cost: { type: "number" } } } },
  },
});

const literal = new Agent({
  name: "Literal",
  schema: { type: "object", properties: { hotel: { enum: ["Grand", "Plaza"] }, guests: { type: "integer" } } },
  context: { tier: 1 },
  fields: { guests: { validate: (guests, { context }) => (guests > context.tier ? "Too many." : undefined) } },
  tools: [{ id: "look", handler: ({ data }, args) => [data.guests?.toFixed(), args.anything] }],
  routes: [
    {
      id: "book",
      // @ts-expect-error unknown field
      requiredFields: ["typo"],
      steps: [
        { collect: ["hotel"], skipIf: ({ data }) => data.hotel === "Plaza", next: END_ROUTE },
        // @ts-expect-error unknown field
        { collect: ["typo"] },
        // @ts-expect-error a number is expected
        { run: () => ({ guests: "two" }) },
        { run: async () => ({ hotel: "Plaza" }), prepare: (context, data) => context.tier + (data.guests ?? 0) },
      ],
    },
  ],
});
expectTypeOf((await literal.chat("hi")).session.data).toEqualTypeOf<{ hotel?: "Grand" | "Plaza"; guests?: number }>();
for await (const chunk of literal.respondStream({})) {
  if (chunk.done) expectTypeOf(chunk.session.data.guests).toEqualTypeOf<number | undefined>();
}

literal.createRoute({
  id: "more",
  steps: [
    { collect: ["guests"] },
    { requires: ["guests"], run: ({ data }) => void expectTypeOf(data.guests).toEqualTypeOf<number>() },
    { run: ({ data }) => void expectTypeOf(data.guests).toEqualTypeOf<number | undefined>() },
  ],
});
// @ts-expect-error unknown field
literal.createRoute({ id: "bad", steps: [{ collect: ["typo"] }] });
// @ts-expect-error unknown field
literal.createRoute({ id: "bad", steps: [{ requires: ["typo"] }] });
// @ts-expect-error unknown field
literal.createRoute({ id: "fluent" }).initialStep.nextStep({ collect: ["typo"] });

const route = defineRoute(schema, {
  id: "claim",
  steps: [
    { collect: ["address"], when: ({ data }) => data.hotel === "Grand" },
    {
      requires: ["address", "items"],
      run: async ({ data }) => {
        expectTypeOf(data.address).toEqualTypeOf<{ city: string; zip?: string }>();
        expectTypeOf(data.items).toEqualTypeOf<{ cost?: number }[]>();
        expectTypeOf(data.note).toEqualTypeOf<string | null | undefined>();
        return { guests: 1 };
      },
    },
  ],
});
// @ts-expect-error unknown field
defineRoute(schema, { id: "bad", steps: [{ collect: ["typo"], run: ({ data }) => data }] });
new Agent({ name: "Split", schema, routes: [route] });
new Agent({ name: "Split, with a context", schema, context: { tier: 1 }, routes: [route] });

const zod = new Agent({
  name: "Zod",
  schema: z.object({ size: z.enum(["S", "M"]), count: z.number().optional() }),
  // @ts-expect-error unknown field
  routes: [{ id: "r", steps: [{ collect: ["size"] }, { collect: ["typo"] }] }],
});
expectTypeOf((await zod.chat()).session.data.size).toEqualTypeOf<"S" | "M" | undefined>();

interface Context {
  user: string;
}
interface Data {
  age: number;
}
const explicit = new Agent<Context, Data>({
  name: "Explicit",
  schema: { type: "object", properties: { age: { type: "integer" } } },
  routes: [{ id: "r", steps: [{ collect: ["age"], reply: ({ context }) => context.user }] }],
});
// @ts-expect-error a string is expected
await explicit.respond({ context: { user: 1 } });
// @ts-expect-error a number is expected
await explicit.sessions.update("s", { age: "old" });

new Agent({ name: "No schema", routes: [{ id: "r", steps: [{ collect: ["anything"] }] }] });
