import { describe, expect, it } from "vitest";
import { object, text } from "../support/bot.js";
import { date, fill, integer, oneOf, read } from "./form.js";

describe("free text", () => {
  it.each(["OH", "The King and I on tour", "Smith and the Sons"])("keeps %j as it is", async (message) =>
    expect(await read(text, message)).toBe(message),
  );

  it.each(["nuts, I don't know what else", "nuts and I'm not sure what else", "nuts, that's all"])(
    "finds one item in %j",
    async (message) => expect(await read({ type: "array", items: text }, message)).toEqual(["nuts"]),
  );

  it("keeps a decimal in its item", async () => {
    expect(await read({ type: "array", items: text }, "flour 2.5kg, milk")).toEqual(["flour 2.5kg", "milk"]);
  });

  it.each([
    ["Ada Lovelace", "Ada Lovelace"],
    ["my name is Ada Lovelace.", "Ada Lovelace"],
    ["Hi, I’m José Núñez, thanks", "José Núñez"],
    ["put it under O'Brien please", "O'Brien"],
    ["Martin Luther King, Jr.", "Martin Luther King, Jr."],
    ["Skip", "Skip"],
    ["May", "May"],
    ["Will Smith", "Will Smith"],
    ["Do Kim", "Do Kim"],
    ["Um Ji-sung", "Um Ji-sung"],
    ["Um, Ada", "Ada"],
    ["um Ada", "Ada"],
    ["Um I'm Ada", "Ada"],
    ["{{data.receipt}}", "{{data.receipt}}"],
    ["hello", undefined],
    ["I don't know", undefined],
    ["I am not telling you", undefined],
    ["why do you need that", undefined],
    ["why?", undefined],
    ["???", undefined],
  ])("reads the name in %j", async (message, value) => expect(await read(text, message, {}, "name")).toBe(value));

  it.each([
    "I want to cancel my gym membership",
    "I asked to speak to a manager, and nobody came.",
    "It broke on Monday for 2 of us. Why does it keep happening?",
    "When I press start, it stops",
    "No hot water",
    "It is too loud.\nAlso cold.",
  ])("keeps the complaint %j whole", async (message) => {
    expect((await fill({ complaint: text, day: date, guests: integer }, message)).data).toEqual({ complaint: message });
  });

  it("takes other values out of the sentence", async () => {
    const form = { name: text, email: { type: "string", format: "email" }, city: text, guests: integer };
    const { data } = await fill(
      form,
      "I'm Ada Lovelace, my email is ada@example.com and my city is São Paulo. 3 guests",
    );
    expect(data).toEqual({ name: "Ada Lovelace", email: "ada@example.com", city: "São Paulo", guests: 3 });
    expect((await fill(form, "Ada ada@example.com")).data).toEqual({ name: "Ada", email: "ada@example.com" });
  });

  it("reads from and to as two places", async () => {
    const { data } = await fill({ origin: text, destination: text, day: date }, "from New York to Boston tomorrow");
    expect(data).toEqual({ origin: "New York", destination: "Boston", day: "2027-01-09" });
  });

  it("fills an object part by part", async () => {
    const parts = { street: text, city: text, postcode: { type: "string", pattern: "^\\d{5}$" } };
    const address = object(parts, { required: Object.keys(parts) });
    const whole = { street: "12 Main St", city: "Springfield", postcode: "62701" };
    expect(await read(address, "12 Main St, Springfield, 62701")).toEqual(whole);
    expect(await read(address, "12 Main St, Springfield 62701")).toEqual(whole);
    expect(await read(address, ["the city is Springfield", "62701", "12 Main St"])).toEqual(whole);
  });
});

describe.each([
  ["choices", oneOf("olives", "basil", "corn", "onion")],
  ["free text", text],
])("a list of %s", (_, items) => {
  const toppings = { type: "array", items };
  it("is set, added to, taken from and replaced", async () => {
    const messages = ["olives", "add basil and corn", "drop the corn", "actually only onion"];
    const lists = await Promise.all(messages.map((_, at) => read(toppings, messages.slice(0, at + 1))));
    expect(lists).toEqual([["olives"], ["olives", "basil", "corn"], ["olives", "basil"], ["onion"]]);
  });

  it.each([
    ["swap the olives for corn", ["basil", "corn"]],
    ["replace basil with onion", ["olives", "onion"]],
    ["no olives", ["basil"]],
    ["remove the basil and add onion", ["olives", "onion"]],
    ["corn instead of basil", ["olives", "corn"]],
    ["also corn", ["olives", "basil", "corn"]],
    ["remove my toppings list", undefined],
  ])("follows %j", async (message, value) =>
    expect(await read(toppings, ["olives and basil", message], {}, "toppings")).toEqual(value),
  );
});
