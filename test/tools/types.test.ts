import { expect, it } from "vitest";
import { typeErrors } from "../support/compile.js";

it("infers a tool's arguments and a conversation's data", () => {
  expect(typeErrors(["test/tools/fixtures/typed-tools.ts"])).toEqual([]);
}, 300_000);
