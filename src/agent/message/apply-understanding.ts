import type { Route } from "../../definition/route.js";
import { union } from "../../definition/values.js";
import { fieldOf } from "../../dialogue/collect.js";
import type { Understanding } from "../../dialogue/understanding.js";
import { takeVerdicts } from "../../dialogue/verdicts.js";
import { asksForRoute } from "../../understanding/rules/index.js";
import type { AgentEventMap } from "../events.js";
import { dropWaiting } from "../model/approvals.js";
import {
  cancelRoute,
  closeRoute,
  enterRoute,
  handOff,
  isAvailable,
  returnToSuspended,
} from "../steps/route-changes.js";
import type { Turn } from "../turn/turn.js";
import { repair } from "./repair.js";
import { holdForNextVisit, takeEdits } from "./take-edits.js";

type Reader = AgentEventMap["understood"]["by"];

/** Changes the dialogue as the message asks, as far as code allows. Walking on is `advance`'s work. */
export async function applyUnderstanding(turn: Turn, given: Understanding, by: Reader): Promise<void> {
  const { dialogue, progress } = turn;
  // A second reading of one message may add values, but must not cancel or restart twice.
  const understanding: Understanding = progress.understood ? { edits: given.edits, verdicts: given.verdicts } : given;
  const { act, edits, verdicts = {}, doubt } = understanding;
  const isFirstReading = !progress.understood;
  for (const { field, value } of edits) turn.secrets.learnGiven(field, value);
  if (doubt) turn.secrets.learnGiven(doubt.field, doubt.readings);
  progress.understood = true;
  turn.emit("understood", { by, understanding });

  const former = { run: dialogue.active, route: turn.route };
  const question = former.run?.question;
  if (former.run && question && act !== "repeat")
    progress.answering = { id: question.stepId, routeId: former.run.routeId };
  delete dialogue.offeredRoutes;
  const entered = await changeRoute(turn, understanding, by);
  const isSuspended = former.run !== undefined && dialogue.suspended.includes(former.run);
  const reachable = union(turn.route?.userFields ?? [], (isSuspended && former.route?.userFields) || []);
  const wanted = act === "cancel" && !entered ? [] : await holdForNextVisit(turn, understanding);
  const taken = await takeEdits(turn, wanted, reachable, by === "model" ? by : "rules");

  const { route } = turn;
  const run = dialogue.active;
  if (route && run) takeVerdicts(route, run, verdicts, taken.corrected.length > 0);
  const stillStored = taken.corrected.filter((field) => turn.data[field] !== undefined);
  if (stillStored.length > 0 && !turn.hasModel) turn.notify("updated", { fields: turn.labels(stillStored) });
  if (act === "handoff") return handOff(turn);
  if (isFirstReading) await repair(turn, understanding, taken, run === former.run ? question : undefined, entered);
}

/** Cancels, restarts or switches. Gives whether a route was entered. */
async function changeRoute(turn: Turn, understanding: Understanding, by: Reader): Promise<boolean> {
  const { act, route: id } = understanding;
  const active = turn.route;
  let wanted = id === undefined ? undefined : turn.definition.routes.get(id);
  if (id !== undefined && !wanted) turn.distrust(`the model chose the unknown route "${id}"`);
  if (act === "handoff") return false;
  const hadApprovals = (act === "cancel" || act === "restart") && dropWaiting(turn);
  if (act === "cancel") {
    if (wanted === active) wanted = undefined;
    // With nothing in progress, "cancel my booking" asks for the route that does that.
    if (active || hadApprovals) cancelRoute(turn, { goingOn: wanted !== undefined });
    else if (!wanted) turn.notify("nothingToCancel");
  } else if (act === "restart") {
    const { routes } = turn.definition;
    wanted ??= active ?? (routes.size === 1 ? routes.values().next().value : undefined);
    if (active) turn.notify("restarted");
    closeRoute(turn, "cancelled");
  } else if (wanted && (wanted === active || (by === "model" && isWeakSwitch(turn, wanted, understanding)))) {
    if (wanted !== active) turn.distrust(`the message answers the open route rather than asking for "${id}"`);
    return false;
  }
  if (!wanted) return false;
  if (!(await isAvailable(turn, wanted, understanding.verdicts))) {
    turn.distrust(`the route "${wanted.id}" is not available`);
    turn.notify("unavailable");
    if (!turn.route) returnToSuspended(turn);
    return false;
  }
  await enterRoute(turn, wanted);
  return true;
}

/** A message that answers the active route, gives the other nothing and does not ask for it is no switch. */
function isWeakSwitch(turn: Turn, wanted: Route, { edits }: Understanding): boolean {
  const given = edits.filter(({ value }) => value !== null).map((edit) => fieldOf(edit, turn.definition.fields));
  const answers = given.some((field) => turn.data[field] === undefined && turn.route?.userFields.includes(field));
  const servesOther = given.some((field) => wanted.userFields.includes(field));
  return answers && !servesOther && !asksForRoute(turn.input.message ?? "", wanted);
}
