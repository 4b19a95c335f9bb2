import { describe, expect, test } from "vitest";
import { bot, hotel, MODES, STAY } from "../support/bot.js";

describe.each(MODES)("the one-call turn, by %s", (mode) => {
  test("books with one call for the values and none for the yes", async () => {
    const { options, bookings } = hotel();
    const { say } = bot(options, mode);
    const first = await say("The Plaza", {
      values: { hotel: "plaza" },
      asking: "stay",
      message: "When, and how many?",
    });
    expect(first).toMatchObject({
      message: "When, and how many?",
      asking: { stepId: "stay", fields: ["date", "guests"] },
    });
    expect(first.requests).toHaveLength(1);

    const second = await say("two of us, next Friday", { values: STAY, asking: "check", message: "Booked!" });
    expect(second.message).toBe(
      "Here is what I have:\n- hotel: Plaza\n- date: Friday, 2027-01-15\n- guests: 2\nShall I go ahead?",
    );
    expect(bookings).toEqual([]);

    const third = await say("yes");
    expect(third).toMatchObject({
      message: "Booked. Your code is R-1.",
      stoppedReason: "route_complete",
      requests: [],
    });
    expect(third.session.data).toEqual({ ...STAY, code: "R-1" });
    expect(bookings).toHaveLength(1);
  });
});
