// The concierge in Hono, open to anonymous visitors. Run it with `npx tsx examples/serve-hono.ts`, then:
//   curl -c jar -b jar --json '{"id":"c1","message":"I need a room"}' http://127.0.0.1:3000/api/chat
import { serve } from "@hono/node-server";
import { Hono } from "hono";
import { createHandler } from "wayform/http";
import agent from "./hotel.js";

const handler = createHandler(agent, { anonymous: true });

const app = new Hono();
app.all("/api/chat/*", (c) => handler(c.req.raw));

serve({ fetch: app.fetch, hostname: "127.0.0.1", port: Number(process.env.PORT ?? 3000) }, ({ port }) => {
  console.log(`Listening on http://127.0.0.1:${port}/api/chat`);
});
