import { expect, test } from "vitest";
import { typeErrors } from "../support/compile.js";

const USE = `
import { Agent } from "wayform";
import { createHandler, findSession } from "wayform/http";
import { traceAgent } from "wayform/otel";
import { z } from "zod";

const inferred = new Agent({ name: "A", schema: { type: "object", properties: { code: { type: "string" } } } });
const declared = new Agent<{ plan: string }, { guests: number }>({ name: "B" });
const fromZod = new Agent({ name: "C", schema: z.object({ email: z.string() }) });

createHandler(inferred, { anonymous: true, expose: { fields: ["code"] } });
createHandler(fromZod, { authenticate: async () => null, expose: { fields: ["email"] } });
createHandler(new Agent({ name: "D" }), { authenticate: (request) => (request.url ? { userId: "u" } : undefined) });
createHandler(declared, {
  authenticate: async () => ({ userId: "u", plan: "gold" }),
  context: (_request, user) => ({ plan: user.plan }),
  canApprove: (_approval, user) => user.plan === "gold",
});
for (const agent of [inferred, declared, fromZod]) traceAgent(agent);
(await findSession(declared, { userId: "u", chatId: "c" }))?.data.guests satisfies number | undefined;

// @ts-expect-error neither authenticate nor anonymous
createHandler(inferred, {});
// @ts-expect-error no such field
createHandler(inferred, { anonymous: true, expose: { fields: ["typo"] } });
// @ts-expect-error not the agent's context
createHandler(declared, { anonymous: true, context: () => ({ plan: 5 }) });
`;

test("the handler and the tracer take any typed agent, and keep its types", () => {
  expect(typeErrors([], { "test/http/use.ts": USE })).toEqual([]);
}, 120_000);
