import type { ChatReply } from "./chat-types.js";
import type { HttpError } from "./http-error.js";

export type Outcome = { reply: ChatReply; error?: undefined } | { error: HttpError };

export interface TurnControls {
  signal: AbortSignal;
  onText(delta: string): void;
}

/** A turn that runs to its end whether no one, one reader or several are following it. */
export class LiveTurn {
  readonly id = crypto.randomUUID();
  /** Never rejects. */
  readonly outcome: Promise<Outcome>;
  readonly #stop = new AbortController();
  #text = "";
  #isOver = false;
  #waiting: (() => void)[] = [];

  constructor(play: (controls: TurnControls) => Promise<ChatReply>, explain: (error: unknown) => HttpError) {
    const onText = (delta: string) => {
      this.#text += delta;
      this.#wake();
    };
    this.outcome = play({ signal: this.#stop.signal, onText })
      .then(
        (reply) => {
          this.#text = reply.message;
          return { reply };
        },
        (error) => ({ error: explain(error) }),
      )
      .finally(() => {
        this.#isOver = true;
        this.#wake();
      });
  }

  /** Waits for text after the first `length` characters. Gives "" when there will be no more. */
  async textAfter(length: number): Promise<string> {
    while (this.#text.length <= length && !this.#isOver) await new Promise<void>((wake) => this.#waiting.push(wake));
    return this.#text.slice(length);
  }

  /** Resolves once what was said so far is saved. */
  async stop(): Promise<void> {
    this.#stop.abort();
    await this.outcome;
  }

  #wake(): void {
    for (const wake of this.#waiting.splice(0)) wake();
  }
}
