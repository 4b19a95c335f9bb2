import { digest } from "./digest.js";
import type { RateLimit } from "./handler-options.js";
import { HttpError } from "./http-error.js";
import type { Caller } from "./identify.js";

const MAX_KEYS = 50_000;

/** Counts requests in fixed windows. With more than `MAX_KEYS` callers in one window, the oldest start afresh. */
class Windows {
  /** In the order in which they end. */
  readonly #open = new Map<string, { count: number; endsAt: number }>();

  constructor(
    private readonly limit: number,
    private readonly windowMs: number,
    private readonly who: string,
  ) {}

  count(key: string): void {
    const now = Date.now();
    const hasRoom = () => this.#open.has(key) || this.#open.size < MAX_KEYS;
    for (const [oldest, { endsAt }] of this.#open) {
      if (endsAt > now && hasRoom()) break;
      this.#open.delete(oldest);
    }
    const window = this.#open.get(key) ?? { count: 0, endsAt: now + this.windowMs };
    this.#open.set(key, window);
    if (++window.count <= this.limit) return;
    const wait = Math.max(1, Math.ceil((window.endsAt - now) / 1000));
    const limit = `${this.limit} in ${this.windowMs / 1000} s ${this.who}`;
    throw new HttpError(429, "rate_limited", `Too many requests: the limit is ${limit}. Try again in ${wait} s.`, {
      "retry-after": String(wait),
    });
  }
}

/** Gives a function that counts a request, and throws if it is one too many. */
export function rateLimiter(options: RateLimit | false = {}): (request: Request, caller: Caller) => void {
  if (options === false) return () => {};
  const { requests = 60, anonymousRequests = requests * 10, windowMs = 60_000, key } = options;
  const each = new Windows(requests, windowMs, "for each user");
  const visitors = new Windows(anonymousRequests, windowMs, "for all anonymous visitors together");
  return (request, { user, isAnonymous }) => {
    each.count(digest(key?.(request, user) ?? user.userId));
    if (isAnonymous) visitors.count("all");
  };
}
