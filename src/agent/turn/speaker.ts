export type DeltaListener = (delta: string) => Promise<void>;

/** Puts the reply together from code's parts and the model's words, and hands it out as it grows. */
export class Speaker {
  /** What has been handed out. */
  said = "";
  /** Code's parts wait until the model speaks or the turn is saved, so that a failed save claims nothing. */
  private queued = "";
  private lastPart = "";

  constructor(private readonly listener?: DeltaListener) {}

  get message(): string {
    return this.said + this.queued;
  }

  /** Queues a part of its own, set off from the one before. */
  add(part: string): void {
    if (!part) return;
    const gap = part.includes("\n") || this.lastPart.includes("\n") ? "\n\n" : " ";
    this.queued += this.message ? gap + part : part;
    this.lastPart = part;
  }

  /** Goes on with the last part. */
  extend(words: string): void {
    this.queued += words;
    this.lastPart += words;
  }

  async flush(): Promise<void> {
    const delta = this.queued;
    this.said += delta;
    this.queued = "";
    if (delta) await this.listener?.(delta);
  }

  /** Takes back what no one has seen. Gives whether that was everything. */
  retract(): boolean {
    this.queued = "";
    if (!this.listener) this.said = "";
    return this.said === "";
  }
}
