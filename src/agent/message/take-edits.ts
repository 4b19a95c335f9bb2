import type { Step } from "../../definition/step.js";
import type { ValidationError } from "../../definition/tool.js";
import { sameValue, union } from "../../definition/values.js";
import { collect, fieldOf, withChanges } from "../../dialogue/collect.js";
import { fieldsOfNextVisit } from "../../dialogue/next-visit.js";
import { rewind } from "../../dialogue/replay.js";
import type { Edit, Understanding } from "../../dialogue/understanding.js";
import { CHECK_FAILED } from "../../dialogue/vet.js";
import type { Turn } from "../turn/turn.js";
import { explainRefusals, followCorrections, LOCKED, storeValues } from "./store-values.js";

export interface Taken {
  changed: string[];
  /** An existing value was changed or withdrawn. */
  corrected: string[];
  /** Something that the message asked for was not done. */
  refused: boolean;
}

/** Refusals that say nothing against the value itself, only against the moment. */
const MAY_PASS_LATER = [LOCKED, "choices", "validate", CHECK_FAILED];

/** Asking again for a locked field would be pointless. */
function blockedBy(refusals: readonly ValidationError[]): string[] {
  return refusals.filter(({ schemaPath }) => schemaPath !== LOCKED).map(({ field }) => field);
}

/** Stores a message's values. Only `reachable` fields are the user's to set. */
export async function takeEdits(
  turn: Turn,
  edits: readonly Edit[],
  reachable: readonly string[],
  by: "model" | "rules",
): Promise<Taken> {
  const { fields } = turn.definition;
  const { progress, route } = turn;
  const before = turn.data;
  const allowed = edits.filter((edit) => reachable.includes(fieldOf(edit, fields)));
  const beyond = collect(
    edits.filter((edit) => !allowed.includes(edit)),
    before,
    "message",
    fields,
    turn.wording,
  );
  const overreach = union(
    [...beyond.changes.keys()],
    beyond.refusals.map(({ field }) => field),
  );
  if (overreach.length > 0) {
    turn.distrust(`the model gave a value for "${overreach[0]}", which the user cannot set here`);
    const usersOwn = (field: string) =>
      [...turn.definition.routes.values()].some((other) => other.userFields.includes(field));
    const named = overreach.filter((field) => before[field] !== undefined && usersOwn(field));
    if (named.length > 0) turn.notify("notStored", { fields: turn.labels(named) });
  }

  const { changed, refusals } = await turn.stopwatch.time("dataCollectionMs", () => storeValues(turn, allowed, by));
  explainRefusals(turn, refusals);
  const blocked = blockedBy(refusals);
  const retryable = refusals.filter(({ schemaPath }) => MAY_PASS_LATER.includes(schemaPath)).map(({ field }) => field);
  progress.blocked = union(
    progress.blocked.filter((field) => !changed.includes(field)),
    blocked,
  );
  progress.held.push(...allowed.filter((edit) => retryable.includes(fieldOf(edit, fields))));
  await followCorrections(turn, changed, before);
  const run = turn.dialogue.active;
  if (run && route && blocked.length > 0) rewind(run, route, before);
  return {
    changed,
    corrected: changed.filter((field) => before[field] !== undefined && reachable.includes(field)),
    refused: refusals.length > 0 || overreach.length > 0 || progress.halted === true,
  };
}

/** Holds back the edits that are meant for a loop's next visit, and gives the rest. */
export async function holdForNextVisit(turn: Turn, { edits, verdicts }: Understanding): Promise<readonly Edit[]> {
  const { route, definition, data } = turn;
  const run = turn.dialogue.active;
  const asked = run?.question && route?.getStep(run.question.stepId);
  if (!run || !asked || !route?.graph.hasLoops) return edits;
  const { changes } = collect(edits, data, "message", definition.fields, turn.wording);
  const answered = withChanges(data, new Map([...changes].filter(([field]) => data[field] === undefined)));
  const judge = { scope: () => turn.scope(answered), verdicts: { ...run.verdicts, ...verdicts } };
  const renewed = await fieldsOfNextVisit(route, asked, answered, judge);
  const held = edits.filter((edit) => {
    const field = fieldOf(edit, definition.fields);
    return renewed.includes(field) && data[field] !== undefined && changes.has(field);
  });
  turn.progress.held.push(...held);
  return edits.filter((edit) => !held.includes(edit));
}

/** Gives a refused value its second chance at its own step, whose `prepare` may have just fetched the choices. */
export async function retryHeldEdits(turn: Turn, step: Step): Promise<void> {
  const { progress } = turn;
  const own = progress.held.filter((edit) => step.asks.includes(fieldOf(edit, turn.definition.fields)));
  if (own.length === 0) return;
  const fields = own.map((edit) => fieldOf(edit, turn.definition.fields));
  const before = turn.data;
  const { refusals } = await storeValues(turn, own, turn.hasModel ? "model" : "rules");
  const taken = fields.filter((field) => !sameValue(before[field], turn.data[field]));
  // The reasons given before were for the data as it was then.
  progress.refusals = progress.refusals.filter(({ field }) => !fields.includes(field));
  progress.speech = progress.speech.filter((said) => !(said.kind === "notice" && fields.includes(said.field ?? "")));
  progress.blocked = progress.blocked.filter((field) => !taken.includes(field));
  progress.held = progress.held.filter((edit) => !taken.includes(fieldOf(edit, turn.definition.fields)));
  progress.blocked = union(progress.blocked, blockedBy(refusals));
  explainRefusals(turn, refusals);
}
