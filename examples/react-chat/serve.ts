// A React page that talks to the concierge through `useChat`. Run it with `npx tsx examples/react-chat/serve.ts`.
import { serve } from "@hono/node-server";
import agent from "../hotel.js";
import { createSite } from "./site.js";

const site = await createSite(agent);

serve({ fetch: site.fetch, hostname: "127.0.0.1", port: Number(process.env.PORT ?? 3000) }, ({ port }) => {
  console.log(`Open http://127.0.0.1:${port}/`);
});
