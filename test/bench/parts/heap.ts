import pg from "pg";
import { PostgreSQLAdapter } from "wayform";
import { startPostgres } from "../../persistence/servers.js";
import { type Cue, cuesOf } from "../cues.js";
import { format, type Part, progress } from "../figure.js";
import { inLanes, sharedAgents } from "../lanes.js";
import { assertAnswered } from "../stand-in.js";

const SESSIONS = 10_000;
const WARM_UP_SESSIONS = 1_000;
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
    // A live session is one that waits for an answer.
    const openings = scripts.filter((script) => script.length > 1).map((script) => script.slice(0, 1));
    const run = crypto.randomUUID();
    const open = (first: number, count: number, from: Cue[][]) =>
      inLanes(Array(count).keys(), LANES, async (offset, lane) => {
        const index = first + offset;
        for (const cue of from[index % from.length] ?? []) {
          cues[lane] = cue;
          const params = { sessionId: `${run}-${index}`, userId: String(lane), messageId: crypto.randomUUID() };
          assertAnswered(await agentOf(cue.dialogue.service).respond({ ...params, message: cue.utterance }));
        }
      });

    progress("warming up");
    await open(SESSIONS, WARM_UP_SESSIONS, scripts);
    const samples = [heapMb()];
    for (let first = 0; first < SESSIONS; first += BATCH) {
      await open(first, BATCH, openings);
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
        `Heap after warm-up and after every ${format(BATCH)} sessions: ` +
          `${samples.map((mb) => format(mb, 1)).join(", ")} MB.`,
      ],
    };
  } finally {
    await pool.end();
    await postgres.stop();
  }
};
