import type { ValidationError } from "../../definition/tool.js";
import { copyJson, isRecord, omit, union, type Values } from "../../definition/values.js";
import { type Collected, collect, editsFrom, withChanges } from "../../dialogue/collect.js";
import { applyCorrections } from "../../dialogue/correction.js";
import { batchError } from "../../dialogue/outcome.js";
import { isQuoted, leavesIn } from "../../dialogue/quotes.js";
import { refuse } from "../../dialogue/refusal.js";
import { noteWritten } from "../../dialogue/route-runs.js";
import { lockedFields } from "../../dialogue/state.js";
import type { Edit } from "../../dialogue/understanding.js";
import { CHECK_FAILED } from "../../dialogue/vet.js";
import type { Turn } from "../turn/turn.js";

/** Who gives a value. `route` is a hook, tool, `run` or `initialData`; `app` is `sessions.update`. */
export type Writer = "model" | "rules" | "route" | "app";

export interface Stored {
  changed: string[];
  refusals: ValidationError[];
}

export const LOCKED = "locked";

/** The one way into a session's data: schema, locks, verbatim, the developer's checks, then the update hooks. */
export async function storeValues(turn: Turn, edits: readonly Edit[], writer: Writer): Promise<Stored> {
  if (edits.length === 0) return { changed: [], refusals: [] };
  const before = turn.data;
  const { changed, refusals } = await write(turn, edits, writer);
  if (changed.length === 0) return { changed, refusals };
  try {
    for (const hooks of [turn.route?.options.hooks, turn.runtime.options.hooks]) {
      const added = await hooks?.onDataUpdate?.(copyJson(turn.data), copyJson(before));
      const derived = isRecord(added) ? await write(turn, editsFrom(added), "route") : undefined;
      if (derived?.changed.length) turn.distrust("onDataUpdate changed the data");
      changed.push(...(derived?.changed ?? []));
      reportRefusals(turn, derived?.refusals ?? []);
    }
  } catch (cause) {
    turn.fail(batchError("prepare_hook", cause));
    turn.progress.halted = true;
    // The user can say it again, whereas what code has written may be the only record of a side effect.
    if (writer !== "route") turn.dialogue.data = before;
    if (writer !== "route") return { changed: [], refusals };
  }
  return { changed: union(changed), refusals };
}

/** Stores what the developer's code gives, and reports in the result what is refused. */
export async function storeFromCode(turn: Turn, values: Values): Promise<Stored> {
  const before = turn.data;
  const stored = await storeValues(turn, editsFrom(values), "route");
  reportRefusals(turn, stored.refusals);
  if (!turn.isWalking) await followCorrections(turn, stored.changed, before);
  return stored;
}

async function write(turn: Turn, edits: readonly Edit[], writer: Writer): Promise<Stored> {
  const { dialogue, wording, definition } = turn;
  const fromUser = writer === "model" || writer === "rules";
  if (!fromUser) turn.secrets.learn(Object.fromEntries(edits.map(({ field, value }) => [field, value])));
  const collected = collect(edits, turn.data, fromUser ? "message" : "code", definition.fields, wording);
  const locked = lockedFields(dialogue);
  for (const [name, value] of collected.changes) {
    const field = definition.fields.get(name);
    const invented = writer === "model" && field.verbatim && !isWritten(turn, value, turn.data[name]);
    if (!invented && !locked.includes(name)) continue;
    const rule = locked.includes(name) ? LOCKED : "notVerbatim";
    collected.changes.delete(name);
    collected.refusals.push(refuse(field, value, rule, wording, rule));
  }
  const { changes, refusals }: Collected = await turn.vetter.vet(collected, turn.data);
  const changed = [...changes.keys()];
  if (changed.length > 0) dialogue.data = withChanges(turn.data, changes);
  turn.secrets.learn(turn.data);
  noteWritten(dialogue, changed);
  if (writer === "route" && dialogue.active) dialogue.active.wrote = union(dialogue.active.wrote, changed);
  return { changed, refusals };
}

function isWritten(turn: Turn, value: unknown, stored: unknown): boolean {
  const messages = [
    turn.input.message ?? "",
    ...turn.history.flatMap(({ role, content }) => (role === "user" ? content : [])),
  ];
  const known = leavesIn(stored);
  return leavesIn(value).every((text) => known.includes(text) || isQuoted(text, messages));
}

function reportRefusals(turn: Turn, refusals: readonly ValidationError[]): void {
  for (const refusal of refusals) {
    const isSame = ({ field, message }: ValidationError) => field === refusal.field && message === refusal.message;
    if (!turn.progress.refusals.some(isSame)) turn.progress.refusals.push(refusal);
    turn.distrust(`the value for "${refusal.field}" was refused`);
  }
}

/** Reports refusals of the user's own values, and gives the user the reasons. */
export function explainRefusals(turn: Turn, refusals: readonly ValidationError[]): void {
  const { speech } = turn.progress;
  reportRefusals(turn, refusals);
  for (const { field, message } of refusals) {
    if (!speech.some(({ text }) => text === message)) speech.push({ kind: "notice", text: message, field });
  }
}

/**
 * Runs the developer's checks on stored values again, since other values or the world may have
 * changed, and drops those that no longer pass. One whose check throws is kept, and named.
 */
export async function recheck(
  turn: Turn,
  fields: readonly string[],
): Promise<{ dropped: string[]; unchecked: string[] }> {
  const outcome = { dropped: [] as string[], unchecked: [] as string[] };
  const locked = lockedFields(turn.dialogue);
  for (const field of fields) {
    if (turn.data[field] === undefined || locked.includes(field)) continue;
    const verdict = await turn.vetter.check(field, turn.data);
    if ("value" in verdict) continue;
    if (verdict.refusal.schemaPath === CHECK_FAILED) {
      outcome.unchecked.push(field);
      continue;
    }
    turn.dialogue.data = omit(turn.data, [field]);
    outcome.dropped.push(field);
    explainRefusals(turn, [verdict.refusal]);
  }
  return outcome;
}

/** After a change from outside a walk: drops what it has made invalid or stale, and rewinds. */
export async function followCorrections(turn: Turn, changed: readonly string[], before: Values): Promise<void> {
  if (changed.length === 0) return;
  const others = (turn.route?.userFields ?? []).filter((field) => !changed.includes(field));
  const { dropped } = await recheck(turn, others);
  applyCorrections(turn.dialogue, [...changed, ...dropped], before, turn.definition);
}
