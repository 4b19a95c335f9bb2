import pg from "pg";
import { PostgreSQLAdapter } from "wayform";
import { startPostgres } from "../../persistence/servers.js";
import { type Cue, cuesOf } from "../cues.js";
import { format, type Part, progress } from "../figure.js";
import { inLanes, sharedAgents } from "../lanes.js";

const SESSIONS = 10_000;
const WARM_UP_SESSIONS = 2_000;
const BATCH = 2_500;
const LANES = 16;
/** About 100 bytes a session: less than keeping its id in a Map. */
const FLAT_MB = 1;

function heapMb(): number {
  // A second collection takes what the first one's weak references let go.
  for (let round = 0; round < 2; round++) (globalThis.gc as () => void)();
  return process.memoryUsage().heapUsed / 1e6;
}

export const measure: Part = async ({ cases }) => {
  const postgres = await startPostgres();
  const pool = new pg.Pool({ connectionString: postgres.url });
  try {
    const { cues, agentOf } = sharedAgents(LANES, {
      persistence: { adapter: new PostgreSQLAdapter({ client: pool }) },
    });
    const scripts = cases.map(cuesOf);
    const unfinished = scripts.filter((script) => script.length > 1).map((script) => script.slice(0, -1).slice(0, 2));
    const run = crypto.randomUUID();
    let turns = 0;
    const open = (first: number, count: number, from: Cue[][]) =>
      inLanes(Array(count).keys(), LANES, async (offset, lane) => {
        const index = first + offset;
        for (const cue of from[index % from.length] ?? []) {
          cues[lane] = cue;
          const params = { sessionId: `${run}-${index}`, userId: String(lane), messageId: `m${turns++}` };
          const { error } = await agentOf(cue.dialogue.service).respond({ ...params, message: cue.utterance });
          if (error?.type === "llm_call") throw new Error(error.message);
        }
      });

    progress("warming up");
    await open(SESSIONS, WARM_UP_SESSIONS, scripts);
    turns = 0;
    const samples = [heapMb()];
    for (let first = 0; first < SESSIONS; first += BATCH) {
      await open(first, BATCH, unfinished);
      samples.push(heapMb());
      progress(`${format(first + BATCH)} sessions`);
    }
    const growth = (samples.at(-1) ?? 0) - (samples[0] ?? 0);
    return {
      figures: [
        {
          name: `Heap growth over ${format(SESSIONS)} live sessions on PostgreSQL`,
          measured: `${format(growth, 2)} MB`,
          target: `flat (under ${FLAT_MB} MB)`,
          met: growth < FLAT_MB,
        },
      ],
      notes: [
        `Heap after warm-up and after every ${format(BATCH)} sessions (${format(turns)} turns in all): ` +
          `${samples.map((mb) => format(mb, 1)).join(", ")} MB.`,
      ],
    };
  } finally {
    await pool.end();
    await postgres.stop();
  }
};
