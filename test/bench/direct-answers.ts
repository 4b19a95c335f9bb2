/**
 * Measures the rules on direct answers in the Schema-Guided Dialogue data set, through an agent with no model.
 * Usage: npm run bench:rules -- <folder with schema.json and dialogues_*.json> [--misses]
 */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Agent, type JsonSchema } from "wayform";

interface SlotSchema {
  name: string;
  description: string;
  is_categorical: boolean;
  possible_values: string[];
}
interface Service {
  service_name: string;
  slots: SlotSchema[];
  intents: { name: string; required_slots: string[]; optional_slots: Record<string, string> }[];
}
interface Frame {
  service: string;
  actions: { act: string; slot: string; canonical_values: string[] }[];
  state?: { active_intent: string };
  service_call?: unknown;
}
interface Turn {
  speaker: string;
  utterance: string;
  frames: Frame[];
}

const TODAY = new Date("2019-03-01T12:00:00Z");
const [folder, flag] = process.argv.slice(2);
if (!folder) {
  console.error("Usage: npm run bench:rules -- <folder with schema.json and dialogues_*.json> [--misses]");
  process.exit(2);
}
const read = (file: string) => JSON.parse(readFileSync(join(folder, file), "utf8"));
const services: Service[] = read("schema.json");
const dialogues: { turns: Turn[] }[] = readdirSync(folder)
  .filter((file) => /^dialogues_.*\.json$/.test(file))
  .flatMap(read);

/** The turns before the first service call, if they keep to one service and one intent. */
function openingOf(turns: Turn[]): Turn[] {
  const end = turns.findIndex(({ frames }) => frames.some((frame) => frame.service_call));
  const opening = end < 0 ? [] : turns.slice(0, end);
  const frames = opening.flatMap((turn) => turn.frames);
  const intents = new Set(frames.flatMap(({ service, state }) => (state ? `${service} ${state.active_intent}` : [])));
  return frames.length === opening.length && intents.size === 1 ? opening : [];
}

const labelled = new Map<string, string[]>();
for (const { service, actions } of dialogues.flatMap(({ turns }) => turns.flatMap(({ frames }) => frames))) {
  for (const { slot, canonical_values } of actions) {
    const values = labelled.get(`${service} ${slot}`) ?? [];
    values.push(...canonical_values.filter((value) => value !== "dontcare"));
    labelled.set(`${service} ${slot}`, values);
  }
}

/** The data set has no types, so they are read off each slot's values. */
function typed(service: string, slot: SlotSchema): { kind: string; schema: JsonSchema } {
  const values = slot.is_categorical ? slot.possible_values : (labelled.get(`${service} ${slot.name}`) ?? []);
  const all = (shape: RegExp) => values.length > 0 && values.every((value) => shape.test(value));
  if (all(/^\d{4}-\d\d-\d\d$/)) return { kind: "date", schema: { type: "string", format: "date" } };
  if (all(/^\d\d:\d\d$/)) return { kind: "time", schema: { type: "string", format: "time" } };
  if (!slot.is_categorical) return { kind: "text", schema: { type: "string" } };
  if (all(/^(True|False)$/)) return { kind: "yes/no", schema: { type: "boolean" } };
  if (all(/^\d+$/)) return { kind: "number", schema: { type: "integer", enum: values.map(Number) } };
  return { kind: "choice", schema: { type: "string", enum: values } };
}

/** Asks for one slot, with the intent's other slots open beside it, and gives what was stored for it. */
async function answer(service: Service, intentName: string | undefined, slot: string, message: string) {
  const intent = service.intents.find(({ name }) => name === intentName);
  const others = [...(intent?.required_slots ?? []), ...Object.keys(intent?.optional_slots ?? {})];
  const properties = Object.fromEntries(
    service.slots.map((one) => [
      one.name,
      { ...typed(service.service_name, one).schema, description: one.description },
    ]),
  );
  const steps = [
    { id: "ask", collect: [slot] },
    { id: "hold", reply: "Noted.", wait: true },
  ];
  const agent = new Agent<object, Record<string, unknown>>({
    name: service.service_name,
    now: () => TODAY,
    schema: { type: "object", properties },
    routes: [{ id: intentName, requiredFields: [slot], optionalFields: others.filter((name) => name !== slot), steps }],
  });
  await agent.respond({ sessionId: "s" });
  return (await agent.respond({ sessionId: "s", message })).session.data[slot];
}

const tally: Record<string, { turns: number; right: number; wrong: number; "asked again": number }> = {};
for (const turns of dialogues.map((dialogue) => openingOf(dialogue.turns))) {
  for (const [index, { speaker, utterance, frames }] of turns.entries()) {
    const [frame] = frames;
    const [request, another] = turns[index - 1]?.frames[0]?.actions.filter(({ act }) => act === "REQUEST") ?? [];
    const given = frame?.actions.find(({ act, slot }) => act === "INFORM" && slot === request?.slot);
    const service = services.find(({ service_name }) => service_name === frame?.service);
    const slot = service?.slots.find(({ name }) => name === given?.slot);
    if (speaker !== "USER" || another || !given || !service || !slot) continue;
    const { kind } = typed(service.service_name, slot);
    if (kind === "text") continue;
    const stored = await answer(service, frame?.state?.active_intent, slot.name, utterance);
    const isRight = String(stored).toLowerCase() === given.canonical_values[0]?.toLowerCase();
    const outcome = stored === undefined ? "asked again" : isRight ? "right" : "wrong";
    for (const row of [kind, "all"]) {
      tally[row] ??= { turns: 0, right: 0, wrong: 0, "asked again": 0 };
      tally[row].turns++;
      tally[row][outcome]++;
    }
    if (flag === "--misses" && !isRight)
      console.log(`${outcome}: ${slot.name} = ${given.canonical_values[0]}, read ${stored}: ${utterance}`);
  }
}

const { all, ...kinds } = tally;
if (!all) throw new Error(`No direct answers were found in ${folder}.`);
console.table({ ...kinds, all });
const share = (count: number) => `${((100 * count) / all.turns).toFixed(1)}%`;
console.log(`${share(all.right)} right, ${share(all.wrong)} wrong, ${share(all["asked again"])} asked again`);
