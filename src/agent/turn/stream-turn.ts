import type { RespondParams, StreamChunk } from "../response.js";
import type { Runtime } from "../runtime.js";
import { runTurn } from "./run-turn.js";

/** Runs a turn and yields its reply as it grows. Leaving the loop early stops the turn, like an abort. */
export async function* streamTurn(runtime: Runtime, params: RespondParams): AsyncGenerator<StreamChunk, void> {
  const stop = new AbortController();
  const outer = params?.signal;
  const forward = () => stop.abort(outer?.reason);
  if (outer?.aborted) forward();
  outer?.addEventListener("abort", forward);
  const deltas: string[] = [];
  let wake = () => {};
  let onTaken = () => {};
  let isOver = false;
  const turn = runTurn(runtime, typeof params === "object" ? { ...params, signal: stop.signal } : params, (delta) => {
    deltas.push(delta);
    wake();
    // Gives a prompt reader the chance to stop, without letting a stalled one hold the session.
    return new Promise((resolve) => {
      const timer = setImmediate(resolve);
      onTaken = () => {
        clearImmediate(timer);
        resolve();
      };
    });
  });
  const settled = Promise.allSettled([turn]).then(() => {
    isOver = true;
    wake();
  });
  try {
    let accumulated = "";
    while (!isOver || deltas.length > 0) {
      const delta = deltas.shift();
      if (delta === undefined) {
        await new Promise<void>((resolve) => {
          wake = resolve;
          onTaken();
        });
        continue;
      }
      accumulated += delta;
      yield { delta, accumulated, done: false };
    }
    const { response, metadata } = await turn;
    yield { ...response, delta: "", accumulated, done: true, metadata };
  } finally {
    outer?.removeEventListener("abort", forward);
    if (!isOver) stop.abort();
    await settled;
  }
}
