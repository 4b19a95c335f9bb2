import type { BatchTiming } from "./events.js";

type Phase = Exclude<keyof BatchTiming, "totalMs">;

/** Adds up time by phase. A phase inside another is counted once, as the inner one. */
export class Stopwatch {
  private readonly spent = {
    determinationMs: 0,
    prepareHooksMs: 0,
    llmCallMs: 0,
    dataCollectionMs: 0,
    finalizeHooksMs: 0,
  };
  private readonly started = performance.now();
  private since = this.started;
  private phase?: Phase;

  async time<T>(phase: Phase, work: () => T | Promise<T>): Promise<T> {
    const outer = this.switchTo(phase);
    try {
      return await work();
    } finally {
      this.switchTo(outer);
    }
  }

  read(): BatchTiming {
    return { totalMs: performance.now() - this.started, ...this.spent };
  }

  private switchTo(phase: Phase | undefined): Phase | undefined {
    const former = this.phase;
    const now = performance.now();
    if (former) this.spent[former] += now - this.since;
    this.since = now;
    this.phase = phase;
    return former;
  }
}
