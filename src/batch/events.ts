import type { StoppedReason } from "../dialogue/outcome.js";

/** Milliseconds spent in each phase of a batch. */
export interface BatchTiming {
  totalMs: number;
  determinationMs: number;
  prepareHooksMs: number;
  llmCallMs: number;
  dataCollectionMs: number;
  finalizeHooksMs: number;
}

export type BatchEventType = "batch_start" | "step_included" | "step_skipped" | "batch_stop" | "batch_complete";

export interface BatchEventDetails {
  stepId?: string;
  reason?: string;
  batchSize?: number;
  stoppedReason?: StoppedReason;
  timing?: BatchTiming;
}

export interface BatchEvent {
  type: BatchEventType;
  timestamp: Date;
  details: BatchEventDetails;
}

/** Listeners, none of which can harm the work that it listens to. */
export class Listeners<Event> {
  private readonly listeners = new Set<(event: Event) => unknown>();

  get isEmpty(): boolean {
    return this.listeners.size === 0;
  }

  add(listener: (event: Event) => unknown): () => void {
    this.listeners.add(listener);
    return () => this.remove(listener);
  }

  remove(listener: (event: Event) => unknown): void {
    this.listeners.delete(listener);
  }

  emit(event: Event): void {
    // The async wrapper turns a throw and a rejection alike into one ignored rejection.
    for (const listener of this.listeners) (async () => listener(event))().catch(() => {});
  }
}
