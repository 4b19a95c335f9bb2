import { isDeepStrictEqual } from "node:util";
import type { BatchError, Values } from "wayform";
import { type Cue, cuesOf } from "./cues.js";
import { format, progress } from "./figure.js";
import { expectedData } from "./labels.js";
import { inLanes } from "./lanes.js";
import type { Case } from "./sgd-cases.js";
import { assertAnswered } from "./stand-in.js";

export const SIDES = ["wayform", "langgraph", "lean-langgraph"] as const;
export type Side = (typeof SIDES)[number];

/** One side's run through a slice of the dialogues. */
export interface Lap {
  ms: number;
  turns: number;
  /** Dialogues that ended with other data than was stated. */
  wrong: number;
}

/** Which slice to play, under session ids that no other lap uses. */
export interface Heat {
  name: string;
  slice: number;
}

const SLICES = 4;

export interface Move {
  sessionId: string;
  lane: number;
  cue: Cue;
  /** The indexes of the dialogue and of the turn in it. */
  at: [number, number];
}

export async function runLap(
  cases: readonly Case[],
  { name, slice }: Heat,
  lanes: number,
  say: (move: Move) => Promise<{ session: { data: Values }; error?: BatchError }>,
): Promise<Lap> {
  const plays = cases.flatMap((dialogue, index) =>
    index % SLICES === slice ? { dialogue, index, cues: cuesOf(dialogue), data: {} } : [],
  );
  const started = performance.now();
  await inLanes(plays, lanes, async (play, lane) => {
    for (const [turn, cue] of play.cues.entries()) {
      const result = await say({ sessionId: `${name}-${play.index}`, lane, cue, at: [play.index, turn] });
      play.data = assertAnswered(result).session.data;
    }
  });
  return {
    ms: performance.now() - started,
    turns: plays.flatMap(({ cues }) => cues).length,
    wrong: plays.filter(({ dialogue, data }) => !isDeepStrictEqual({ ...data }, expectedData(dialogue))).length,
  };
}

/**
 * Plays all dialogues `warmUps` times untimed, then `passes` times. The sides take turns slice by slice, so that a busy
 * moment of the machine falls on all of them.
 */
export async function contest(
  { warmUps, passes }: { warmUps: number; passes: number },
  lap: (side: Side, heat: Heat) => Promise<Lap>,
) {
  const totals = Object.fromEntries(SIDES.map((side) => [side, { ms: 0, turns: 0, wrong: 0 }])) as Record<Side, Lap>;
  const run = crypto.randomUUID().slice(0, 8);
  for (let pass = 1 - warmUps; pass <= passes; pass++) {
    progress(pass < 1 ? "warming up" : `pass ${pass} of ${passes}`);
    for (let slice = 0; slice < SLICES; slice++) {
      for (const side of slice % 2 === 0 ? SIDES : SIDES.toReversed()) {
        const result = await lap(side, { name: `${run}-${side}-${pass}`, slice });
        if (pass > 0) for (const key of ["ms", "turns", "wrong"] as const) totals[side][key] += result[key];
      }
    }
  }
  const msPerTurn = (side: Side) => totals[side].ms / totals[side].turns;
  const faults = SIDES.filter((side) => totals[side].wrong > 0).map(
    (side) => `While timed, ${side} ended ${format(totals[side].wrong)} dialogues with wrong data.`,
  );
  return { msPerTurn, faults };
}
