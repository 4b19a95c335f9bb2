// npm run faults [-- postgres redis sqlite mongo]: the full fault run. SEED chooses another plan.
import { STORES } from "../persistence/stores.js";
import { faultRun } from "./fault-run.js";

const plan = {
  seed: Number(process.env.SEED ?? 1),
  workers: 4,
  sessions: 200,
  bookingsPerSession: 5,
  kills: 20,
  killsAfterBooking: 10,
  leaseMs: 3000,
};

for (const name of process.argv.length > 2 ? process.argv.slice(2) : ["postgres", "redis", "sqlite", "mongo"]) {
  const store = STORES[name];
  if (!store?.kind)
    throw new Error(
      `Choose from: ${Object.keys(STORES)
        .filter((key) => STORES[key].kind)
        .join(", ")}.`,
    );
  if (!store.found) throw new Error(`${store.needs} was not found.`);
  const report = await faultRun(store, plan);
  console.log(store.title, report);
  if (report.problems.length > 0) process.exitCode = 1;
}
