import { expect, test } from "vitest";
import { MemoryAdapter } from "wayform";
import { bot, hotel, STAY, text } from "../support/bot.js";

/** Talks to one version of the hotel agent, and gives the next version on the same store. */
async function deploy(messages, before, after) {
  const persistence = { adapter: new MemoryAdapter() };
  const [old, next] = [before, after].map((change) => {
    const { options, bookings } = hotel();
    options.schema.properties.note = text;
    change(options, options.routes[0].steps);
    return { ...bot({ ...options, persistence }), bookings };
  });
  for (const [message, answer] of messages) await old.say(message, answer);
  return next;
}

const same = () => {};
const NOTE = { id: "note", collect: ["note"] };

test("a value that the new schema refuses is asked again, and the rest stays", async () => {
  const { say, bookings } = await deploy([["x", { values: STAY }]], same, ({ schema }) => {
    schema.properties.hotel.enum = ["Grand"];
  });
  const result = await say("yes");
  expect([result.session.data, result.asking.stepId, bookings]).toEqual([{ date: STAY.date, guests: 2 }, "hotel", []]);
});

test("a removed step strands no one, and a new one is asked", async () => {
  const { say } = await deploy(
    [["x", { values: STAY }]],
    (_, steps) => steps.unshift(NOTE),
    (_, steps) => steps.splice(2, 0, { id: "wishes", collect: ["note"] }),
  );
  expect((await say("hello")).asking.stepId).toBe("wishes");
});

test("a removed route leaves the session usable", async () => {
  const { say } = await deploy([["x", { values: STAY }]], same, (options) => {
    options.routes = [{ id: "feedback", steps: [NOTE] }, { id: "other" }];
  });
  expect(await say("yes")).toMatchObject({ stoppedReason: "no_route", session: { data: STAY } });
  expect((await say("feedback", { route: "feedback" })).asking.stepId).toBe("note");
});

test("a finished run is not repeated, even under a new id", async () => {
  const { say, bookings } = await deploy(
    [["x", { values: STAY }], ["yes"]],
    (_, steps) => steps.push(NOTE),
    (_, steps) => {
      steps[3].id = "make_booking";
      steps[2].id = "review";
      steps.push(NOTE);
    },
  );
  expect((await say("none", { values: { note: "none" } })).isRouteComplete).toBe(true);
  expect(bookings).toEqual([]);
});

const BOOKED = [["x", { values: STAY }], ["yes"]];
const withNote = (_, steps) => steps.push(NOTE);

test("a new run beside a renamed one is told apart from it", async () => {
  const audits = [];
  const { say, bookings } = await deploy(BOOKED, withNote, (_, steps) => {
    steps[3].id = "make_booking";
    steps.splice(3, 0, { id: "audit", requires: steps[3].requires, run: () => void audits.push(1) });
    steps.push(NOTE);
  });
  await say("none", { values: { note: "none" } });
  expect([bookings, audits]).toEqual([[], [1]]);
});

test("steps without ids keep their progress when one is put in before them", async () => {
  const unname = (_, steps) => {
    for (const step of steps) delete step.id;
    steps.push(NOTE);
  };
  const { say, bookings } = await deploy(BOOKED, unname, (options, steps) => {
    unname(options, steps);
    steps.unshift({ reply: "Welcome." });
  });
  expect([(await say("none", { values: { note: "none" } })).isRouteComplete, bookings]).toEqual([true, []]);
});

test("a new run behind a new confirmation is not taken for a removed one", async () => {
  const logOnly = (_, steps) => steps.splice(2, 2, { id: "log", requires: steps[3].requires, run: () => {} }, NOTE);
  const { say } = await deploy([["x", { values: STAY }]], logOnly, same);
  expect((await say("hello")).asking.stepId).toBe("check");
});
