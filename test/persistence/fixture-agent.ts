import { bot, hotel } from "../support/bot.js";

/** The agent whose sessions the fixtures hold. Changing its routes would make them test a deploy instead. */
export function fixtureAgent(adapter, reserve?: () => unknown) {
  const { options, bookings } = hotel(reserve);
  const refunds = [];
  const refund = {
    id: "refund",
    description: "Refund an amount",
    parameters: { type: "object", properties: { amount: { type: "number" } }, required: ["amount"] },
    approval: true,
    handler: (_context, { amount }) => refunds.push(amount) && "refunded",
  };
  return { ...bot({ ...options, tools: [refund], persistence: { adapter } }), bookings, refunds };
}
