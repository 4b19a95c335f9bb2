import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

export interface Slot {
  name: string;
  description: string;
  possible_values: string[];
  is_categorical: boolean;
}

export interface Intent {
  name: string;
  description: string;
  is_transactional: boolean;
  required_slots: string[];
  optional_slots: Record<string, string>;
}

export interface Service {
  service_name: string;
  description: string;
  slots: Slot[];
  intents: Intent[];
}

export interface Action {
  act: string;
  slot: string;
  values: string[];
  canonical_values: string[];
}

interface Frame {
  service: string;
  actions: Action[];
  state?: { active_intent: string };
  service_call?: { method: string };
}

export interface Dialogue {
  dialogue_id: string;
  turns: { speaker: string; utterance: string; frames: Frame[] }[];
}

/** A dialogue up to its first service call. */
export interface Case {
  id: string;
  service: Service;
  intent: Intent;
  /** The user's turns only. */
  turns: { utterance: string; actions: Action[] }[];
}

/** The case in a dialogue, if every turn up to the first call has one frame, service and intent, which needs slots. */
export function caseOf(dialogue: Dialogue, services: readonly Service[]): Case | undefined {
  const end = dialogue.turns.findIndex(({ frames }) => frames.some((frame) => frame.service_call));
  const opening = dialogue.turns.slice(0, end + 1);
  const first = opening[0]?.frames[0];
  const service = services.find(({ service_name }) => service_name === first?.service);
  const intent = service?.intents.find(({ name }) => name === first?.state?.active_intent);
  if (!service || !intent?.required_slots.length) return undefined;
  const isOnTopic = (frame: Frame) =>
    frame.service === service.service_name && (!frame.state || frame.state.active_intent === intent.name);
  if (!opening.every(({ frames }) => frames.length === 1 && frames.every(isOnTopic))) return undefined;
  const turns = opening
    .filter(({ speaker }) => speaker === "USER")
    .map(({ utterance, frames }) => ({ utterance, actions: frames.flatMap((frame) => frame.actions) }));
  return { id: dialogue.dialogue_id, service, intent, turns };
}

/** Reads one split of the Schema-Guided Dialogue data set: `schema.json` and every `dialogues_*.json`. */
export function loadCases(folder: string): Case[] {
  const read = (name: string) => JSON.parse(readFileSync(join(folder, name), "utf8"));
  const names = readdirSync(folder).sort();
  if (!names.includes("schema.json")) throw new Error(`${folder} has no schema.json. Give one split, such as dev.`);
  const services: Service[] = read("schema.json");
  const cases = names
    .filter((name) => /^dialogues_.*\.json$/.test(name))
    .flatMap((name) => (read(name) as Dialogue[]).flatMap((dialogue) => caseOf(dialogue, services) ?? []));
  if (cases.length === 0) throw new Error(`${folder} has no dialogues_*.json with a dialogue that fits.`);
  return cases;
}

/** At most `count` cases, evenly spread, because the files are ordered by service. */
export function spread(cases: readonly Case[], count: number): Case[] {
  const size = Math.min(count, cases.length);
  return Array.from({ length: size }, (_, index) => cases[Math.floor((index * cases.length) / size)] as Case);
}

export const countTurns = (cases: readonly Case[]) => cases.reduce((sum, { turns }) => sum + turns.length, 0);

/** Makes something once for each service. */
export function perService<T>(make: (service: Service) => T): (service: Service) => T {
  const made = new Map<Service, T>();
  return (service) => {
    if (!made.has(service)) made.set(service, make(service));
    return made.get(service) as T;
  };
}
