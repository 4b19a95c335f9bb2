import { LONGEST_TIMER } from "../definition/values.js";
import { abortedError, throwIfAborted } from "../errors.js";
import { ProviderError } from "./provider-error.js";

/**
 * The time limits of one call. It runs only within `wait` and `pause`, so a consumer that is busy
 * between two events, with a side effect or a slow client, never times the vendor out.
 */
export class CallClock {
  private remaining: number;

  constructor(
    private readonly timeoutMs: number,
    private readonly stallTimeoutMs: number,
    private readonly signal: AbortSignal,
  ) {
    this.remaining = timeoutMs;
  }

  hasTimeFor(milliseconds: number): boolean {
    return milliseconds < this.remaining;
  }

  /** Ends on time and on abort by itself: SDKs swallow an abort, and do not time a stream that has begun. */
  wait<T>(work: () => Promise<T>): Promise<T> {
    const isLast = this.remaining <= this.stallTimeoutMs;
    return this.race(work, Math.min(this.remaining, this.stallTimeoutMs), () => {
      if (isLast) this.remaining = 0;
      const problem = isLast
        ? `did not finish within ${this.timeoutMs} ms (\`timeoutMs\`)`
        : `sent nothing for ${this.stallTimeoutMs} ms (\`stallTimeoutMs\`)`;
      throw new ProviderError("timeout", `The model ${problem}.`);
    });
  }

  pause(milliseconds: number): Promise<void> {
    const forever = () => new Promise<void>(() => {});
    return this.race(forever, milliseconds, () => {});
  }

  private async race<T>(work: () => Promise<T>, limit: number, whenOver: () => T): Promise<T> {
    const { signal } = this;
    throwIfAborted(signal);
    if (this.remaining <= 0) return whenOver();
    const started = performance.now();
    let release = () => {};
    const interrupted = new Promise<void>((resolve, reject) => {
      const timer = setTimeout(resolve, Math.min(limit, LONGEST_TIMER));
      const onAbort = () => reject(abortedError(signal));
      signal.addEventListener("abort", onAbort);
      release = () => {
        clearTimeout(timer);
        signal.removeEventListener("abort", onAbort);
      };
    });
    try {
      return await Promise.race([work(), interrupted.then(whenOver)]);
    } finally {
      release();
      this.remaining -= performance.now() - started;
    }
  }
}
