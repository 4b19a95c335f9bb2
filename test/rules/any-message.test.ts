import fc from "fast-check";
import { expect, it } from "vitest";
import { object, text } from "../support/bot.js";
import { boolean, date, fill, integer, oneOf, time } from "./form.js";

const FIELDS = {
  checkIn: date,
  checkOut: date,
  arrival: time,
  call: { type: "string", format: "date-time" },
  guests: integer,
  hotel: oneOf("Grand", "Plaza", "C++ (old)"),
  breakfast: boolean,
  phone: { type: "string", format: "phone" },
  code: { type: "string", pattern: "^[A-Z]{2}-\\d+$" },
  extras: { type: "array", items: text },
  name: { ...text, title: "name (c++) [*]" },
  address: object({ city: text, floor: integer }),
};

const WORDS =
  `0 1 31 99 2027 1,500 1.5 31/02 00/00/0000 9999-99-99 2027-02-30T25:61Z 24:00 7:30 +1 - , . ? ■ ( @ İ ß 😀 ٣ the of
  to from until in at on not no yes or and next last first 31st half past pm night Feb May Friday tomorrow week days after ago one
  hundred Plaza guests name is change add drop only actually my BK-1 a@b constructor __proto__`.split(/\s+/);

it("reads any jumble of meaningful words without failing or running the side effect", async () => {
  const message = fc.array(fc.constantFrom(...WORDS), { minLength: 1, maxLength: 8 }).map((words) => words.join(" "));
  const asked = fc.constantFrom(...Object.keys(FIELDS));
  const locale = fc.constantFrom(undefined, "en-GB", "de");
  await fc.assert(
    fc.asyncProperty(message, asked, locale, async (said, field, tag) => {
      const { error, data } = await fill(FIELDS, said, { asks: [field], locale: tag });
      expect(error?.type ?? "data_validation").toBe("data_validation");
      expect(data.receipt).toBeUndefined();
    }),
    { seed: 1, numRuns: 150 },
  );
}, 60_000);
