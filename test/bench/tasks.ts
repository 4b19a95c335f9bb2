// Times a turn of four independent task steps against a turn of one, each with a model that takes 200 ms.
import { setTimeout as sleep } from "node:timers/promises";
import { Agent } from "wayform";
import { ScriptedProvider } from "wayform/testing";
import { format, markdownTable, median } from "./figure.js";

const MODEL_MS = 200;
const TARGET = 1.3;
const TURNS = 9;
const FIELDS = ["weather", "flight", "hotel", "museum"];

function contender(label: string, fields: string[], maxConcurrentTasks?: number) {
  const provider = new ScriptedProvider(async ({ messages }) => {
    await sleep(MODEL_MS);
    const field = /Look up the (\w+)/.exec(messages[0]?.content ?? "")?.[1] ?? "";
    return { values: { [field]: "found" } };
  });
  const tasks = fields.map((field) => ({ id: field, task: `Look up the ${field}.`, collect: [field] }));
  const agent = new Agent({
    name: "Planner",
    provider,
    schema: { type: "object", properties: Object.fromEntries(fields.map((field) => [field, { type: "string" }])) },
    routes: [{ id: "plan", steps: [...tasks, { id: "done", reply: "Planned." }] }],
    limits: { maxConcurrentTasks },
  });
  const turn = async () => {
    const started = performance.now();
    const { session, usage, error } = await agent.respond();
    const isWhole = usage.calls === fields.length && fields.every((field) => session.data[field] === "found");
    if (!isWhole) throw new Error(`${label}: the tasks did not all finish. ${error?.message ?? ""}`);
    return performance.now() - started;
  };
  return { label, turn, times: [] as number[] };
}

const one = contender("1 task", FIELDS.slice(0, 1));
const four = contender("4 tasks", FIELDS);
const contenders = [one, four, contender("4 tasks, one at a time", FIELDS, 1)];
for (const { turn } of contenders) await turn();
for (let count = 0; count < TURNS; count++) for (const { turn, times } of contenders) times.push(await turn());

const ratioOf = (times: number[]) => median(times) / median(one.times);
const rows = contenders.map(({ label, times }) => [label, `${format(median(times))} ms`, format(ratioOf(times), 2)]);
console.log(markdownTable(["Turn", `Median of ${TURNS}`, "Times one task"], rows));
const isMet = ratioOf(four.times) <= TARGET;
console.log(`\nFour tasks within ${TARGET} times one: ${isMet ? "met" : "missed"}`);
process.exitCode = isMet ? 0 : 1;
