import type { AddressInfo } from "node:net";
import { serve } from "@hono/node-server";
import pg from "pg";
import { PostgreSQLAdapter } from "wayform";
import { createHandler } from "wayform/http";
import type { Side } from "./contest.js";
import { type Cue, cuesOf } from "./cues.js";
import { sharedAgents } from "./lanes.js";
import { loadCases, perService } from "./sgd-cases.js";
import { answerParent } from "./subprocess.js";

type Handler = (request: Request, cue: Cue) => Promise<Response>;

const [side, folder, connectionString, lanes] = process.argv.slice(2) as [Side, string, string, string];
const pool = new pg.Pool({ connectionString });

function wayform(): Handler {
  const persistence = { adapter: new PostgreSQLAdapter({ client: pool }) };
  const { cues, agentOf } = sharedAgents(Number(lanes), { persistence });
  const laneOf = (request: Request) => request.headers.get("x-lane") ?? "";
  const handlerOf = perService((service) =>
    createHandler(agentOf(service), { authenticate: (request) => ({ userId: laneOf(request) }), rateLimit: false }),
  );
  return (request, cue) => {
    cues[Number(laneOf(request))] = cue;
    return handlerOf(cue.dialogue.service)(request);
  };
}

async function langGraph(): Promise<Handler> {
  const { PostgresSaver } = await import("@langchain/langgraph-checkpoint-postgres");
  const { langGraphBot } = await import("./baselines/langgraph-bot.js");
  const saver = new PostgresSaver(pool, undefined, { schema: side.replace("-", "_") });
  await saver.setup();
  const bot = langGraphBot(saver, { lean: side === "lean-langgraph" });
  return async (request, cue) => {
    const { id, message } = (await request.json()) as { id: string; message: string };
    return Response.json(await bot(id, message, cue));
  };
}

const scripts = loadCases(folder).map(cuesOf);
const handle = side === "wayform" ? wayform() : await langGraph();

/** The header tells the stand-in which labels to answer from. */
function fetch(request: Request): Promise<Response> {
  const [dialogue, turn] = JSON.parse(request.headers.get("x-cue") ?? "");
  return handle(request, scripts[dialogue]?.[turn] as Cue);
}

serve({ fetch, hostname: "127.0.0.1", port: 0 }, ({ port }: AddressInfo) => answerParent(() => port));
