import { Stopwatch } from "../../batch/stopwatch.js";
import type { Definition } from "../../definition/definition.js";
import type { Scope } from "../../definition/options.js";
import type { Route } from "../../definition/route.js";
import { copyJson, type Values } from "../../definition/values.js";
import { type PhraseName, type PhraseParams, Wording } from "../../definition/wording.js";
import type { Judge } from "../../dialogue/conditions.js";
import { type BatchError, batchError } from "../../dialogue/outcome.js";
import { reconcile } from "../../dialogue/reconcile.js";
import { type DialogueState, emptyDialogue } from "../../dialogue/state.js";
import { Vetter } from "../../dialogue/vet.js";
import type { HeldSession, HistoryItem } from "../../persistence/persistence-manager.js";
import type { Passage } from "../../retrieval/retriever.js";
import type { CallRunner } from "../../tools/call-runner.js";
import type { ToolTranscript, WriteLedger } from "../../tools/loop-types.js";
import type { AgentEvent, AgentEventMap, CallTrace } from "../events.js";
import type { Runtime } from "../runtime.js";
import type { TurnInput } from "./input.js";
import { copyProgress, type Progress, storableError } from "./progress.js";
import { maskSuspects, Secrets } from "./secrets.js";
import { type DeltaListener, Speaker } from "./speaker.js";
import { type StoredState, statusOf, viewSession } from "./stored-state.js";
import { beginTurn, identityOf, storableProgress } from "./unfinished.js";

/** Everything about one turn of one session. Nothing here is shared with another turn. */
export class Turn {
  readonly id = crypto.randomUUID();
  readonly definition: Definition;
  readonly signal: AbortSignal;
  readonly state: StoredState;
  readonly wording: Wording;
  readonly vetter: Vetter;
  readonly secrets: Secrets;
  readonly speaker: Speaker;
  readonly stopwatch = new Stopwatch();
  readonly calls: CallTrace[] = [];
  readonly transcript: ToolTranscript = { rounds: [], limitReached: false, verifications: [] };
  readonly ledger: WriteLedger;
  /** The messages before this one. */
  readonly history: HistoryItem[];
  /** This is an unfinished turn, sent again. */
  readonly isResend: boolean;
  progress: Progress;
  context: Values = {};
  /** Set once documents have been searched. */
  sources?: Passage[];
  /** The model cannot be reached, so code words the rest of the turn. */
  isModelDown = false;
  /** A walk is under way, so what hooks write is no correction. */
  isWalking = false;
  /** Counts what cannot be undone by restoring a snapshot. */
  effects = 0;
  /** Updates from the developer's code are applied one at a time, even from tools that run side by side. */
  updates: Promise<unknown> = Promise.resolve();
  /** Set once the turn needs it. */
  runner?: CallRunner;
  private isRecorded: boolean;
  private saving: Promise<unknown> = Promise.resolve();
  private readonly historyLength: number;
  private readonly wasAskedSecret: boolean;

  constructor(
    readonly runtime: Runtime,
    readonly held: HeldSession<StoredState>,
    readonly input: TurnInput,
    listener?: DeltaListener,
  ) {
    this.definition = runtime.definition;
    // A signal of its own: providers tell turns apart by it, and apps may share one among many.
    this.signal = AbortSignal.any(input.signal ? [input.signal] : []);
    this.state = held.state ?? { dialogue: emptyDialogue() };
    this.state.locale = input.locale ?? this.state.locale;
    this.state.timeZone = input.timeZone ?? this.state.timeZone;
    this.wording = new Wording(runtime.options.wording, this.locale);
    this.speaker = new Speaker(listener);
    this.secrets = new Secrets(runtime.sensitiveFields, (field) => this.definition.fields.get(field).label);
    this.secrets.learn(this.data);
    this.vetter = new Vetter(
      this.definition.fields,
      this.wording,
      (data) => this.scope(data),
      (error, field) => this.log("error", `The check of "${field}" threw`, error),
    );
    reconcile(this.dialogue, this.definition);

    const { isResend, progress, historyLength = held.length } = beginTurn(this.state, input);
    this.isResend = this.isRecorded = isResend;
    this.progress = progress;
    this.historyLength = historyLength;
    this.history = held.tail.slice(0, Math.max(0, held.tail.length - (held.length - historyLength)));
    this.ledger = this.state.ledger ?? {};
    this.state.ledger = this.ledger;
    const asked = this.dialogue.handoff ? [] : (this.dialogue.active?.question?.fields ?? []);
    this.wasAskedSecret = asked.some((field) => this.secrets.isSensitive(field));
  }

  get dialogue(): DialogueState {
    return this.state.dialogue;
  }

  get data(): Values {
    return this.state.dialogue.data;
  }

  get route(): Route | undefined {
    return this.dialogue.active && this.definition.route(this.dialogue.active.routeId);
  }

  get locale(): string | undefined {
    return this.state.locale ?? this.runtime.locale;
  }

  get timeZone(): string {
    return this.state.timeZone ?? this.runtime.timeZone;
  }

  get hasModel(): boolean {
    return this.runtime.defaultRole !== undefined && !this.isModelDown;
  }

  /** The user's message as it may be stored and shown in events. */
  get maskedMessage(): string | undefined {
    const understood = this.progress.understood || this.dialogue.handoff === true;
    const { message } = this.input;
    // A refused secret may have been read only in part.
    const isRefused = this.progress.refusals.some(({ field }) => this.secrets.isSensitive(field));
    return (
      message &&
      this.secrets.maskMessage(message, { understood: understood && !isRefused, wasAsked: this.wasAskedSecret })
    );
  }

  /** The developer's code gets copies, so that it cannot store a value by assignment. */
  scope(data: Values = this.data): Scope {
    const state = data === this.data ? this.state : { ...this.state, dialogue: { ...this.dialogue, data } };
    const session = viewSession(this.held, state, this.definition);
    return { data: session.data, context: this.context, session };
  }

  judge(verdicts: Record<string, boolean> = {}): Judge {
    return {
      scope: () => this.scope(),
      verdicts,
      onSkipIfError: (cause, stepId) => this.report(batchError("skipif_evaluation", cause, stepId)),
    };
  }

  notify(phrase: PhraseName, params?: PhraseParams): void {
    this.progress.speech.push({ kind: "notice", phrase, text: this.wording.say(phrase, params) });
  }

  labels(fields: readonly string[]): string {
    return this.wording.list(
      fields.map((field) => this.definition.fields.get(field).label),
      "and",
    );
  }

  distrust(reason: string): void {
    this.progress.distrust ??= reason;
  }

  /** Records a failure for the result. */
  fail(error: BatchError): void {
    this.progress.errors.push(error);
    this.distrust(`${error.type} failed${error.stepId ? ` at "${error.stepId}"` : ""}`);
    this.report(error);
  }

  emit<Type extends keyof AgentEventMap>(type: Type, details: AgentEventMap[Type]): void {
    if (this.runtime.listeners.isEmpty) return;
    const { message } = this.input;
    const isEarly = type.startsWith("tool_") && !this.progress.understood;
    const masked = this.secrets.maskAll(details, (text) =>
      text === message ? (this.maskedMessage ?? "") : isEarly ? maskSuspects(text) : text,
    );
    const event = { type, timestamp: new Date(), sessionId: this.held.id, turnId: this.id, details: masked };
    this.runtime.listeners.emit(event as AgentEvent);
  }

  log(level: "warn" | "error", message: string, error: unknown): void {
    this.runtime.options.logger?.[level](
      this.secrets.mask(message),
      this.secrets.maskAll({ sessionId: this.held.id, error }),
    );
  }

  /** Gives a function that undoes all since now, unless a side effect has happened. It says whether it did. */
  snapshot(): () => boolean {
    const { effects, context } = this;
    // Data and the entries of progress are replaced, never changed, so they need no deep copy.
    const { data, ...rest } = this.dialogue;
    const dialogue = JSON.stringify(rest);
    const progress = copyProgress(this.progress);
    const storedContext = this.state.context;
    return () => {
      if (this.effects !== effects) return false;
      Object.assign(this.state, { dialogue: { data, ...JSON.parse(dialogue) }, context: storedContext });
      this.progress = copyProgress(progress);
      this.context = context;
      return true;
    };
  }

  /** The user's message, the first time it is asked for. */
  takeUnrecorded(): HistoryItem[] {
    const content = this.isRecorded ? undefined : this.maskedMessage;
    this.isRecorded = true;
    return content === undefined ? [] : [{ role: "user", content }];
  }

  /** The state with what a resend, or the next message, needs to take the turn up again. */
  unfinishedState(): StoredState {
    const progress = storableProgress(this.progress);
    const { historyLength } = this;
    const hasActed = this.effects > 0 || this.state.unfinished?.hasActed;
    return { ...this.state, unfinished: { identity: identityOf(this.input), historyLength, progress, hasActed } };
  }

  /** Saves mid-turn, around a side effect. Concurrent tasks take turns at it. */
  checkpoint(): Promise<void> {
    this.effects++;
    const saved = this.saving.then(() =>
      this.held.save({
        state: copyJson(this.unfinishedState()),
        status: statusOf(this.state),
        messages: this.takeUnrecorded(),
      }),
    );
    this.saving = saved;
    return saved;
  }

  private report(error: BatchError): void {
    this.emit("step_error", { error: storableError(error) });
    this.log(error.type === "skipif_evaluation" ? "warn" : "error", `${error.type}: ${error.message}`, error.details);
  }
}
