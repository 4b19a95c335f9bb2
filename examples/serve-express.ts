// The concierge in Express, for signed-in users. Run it with `npx tsx examples/serve-express.ts`: it prints a
// request to try.
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import express from "express";
import { createHandler } from "wayform/http";
import agent from "./hotel.js";

// Stands in for your own sign-in.
const token = crypto.randomUUID();
const usersByHeader = new Map([[`Bearer ${token}`, { userId: "guest-1" }]]);

const handler = createHandler(agent, {
  authenticate: (request) => usersByHeader.get(request.headers.get("authorization") ?? ""),
});

const app = express();
// The handler reads the body itself, so it goes before express.json(). `app.use` would cut "/chat" off the path.
app.all("/api/chat{/*rest}", getRequestListener(handler, { overrideGlobalObjects: false }));
app.use(express.json());

const server = app.listen(Number(process.env.PORT ?? 3000), "127.0.0.1", (error) => {
  if (error) throw error;
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/api/chat`;
  console.log(`Try: curl -H 'Authorization: Bearer ${token}' --json '{"id":"c1","message":"I need a room"}' ${url}`);
});
