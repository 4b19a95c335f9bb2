import { END_ROUTE } from "../../definition/options.js";
import type { Route } from "../../definition/route.js";
import type { Step } from "../../definition/step.js";
import { union, type Values } from "../../definition/values.js";
import { confirmationsBefore, isConfirmed } from "../../dialogue/confirmation.js";
import { type BatchError, batchError } from "../../dialogue/outcome.js";
import { PathKeeper } from "../../dialogue/path-keeper.js";
import { rewind, settle } from "../../dialogue/replay.js";
import { Requirements } from "../../dialogue/requirements.js";
import { type RouteRun, visitOf } from "../../dialogue/state.js";
import type { Entered, Guide } from "../../dialogue/walk.js";
import { WayformError } from "../../errors.js";
import { LOCKED, recheck } from "../message/store-values.js";
import { retryHeldEdits } from "../message/take-edits.js";
import type { Turn } from "../turn/turn.js";
import { askFor, askToConfirm, askToRetry, pose, tell } from "./questions.js";
import { effectInputs, runEffect } from "./step-effects.js";
import { finalizeStep, prepareStep } from "./step-hooks.js";
import { runTasks } from "./tasks.js";

/** `paused` waits for the model's answer to end well before a side effect; `again` walks anew from the cursor. */
export type Halt = "needs_input" | "max_steps_reached" | "prepare_error" | "run_error" | "handoff" | "paused" | "again";

type Outcome = Promise<Entered<Halt>>;

/** Takes one run of a route through its steps: prepare, ask, confirm, run, speak, finalize. */
export class StepGuide implements Guide<Halt> {
  /** The route was sent to its end by `onError` or `onMaxAttempts`. */
  gaveUp = false;
  private readonly path: PathKeeper;
  private readonly needs: Requirements;
  private readonly taskFailures = new Map<Step, BatchError>();

  constructor(
    private readonly turn: Turn,
    private readonly route: Route,
    private readonly run: RouteRun,
    private readonly mayAct: boolean,
  ) {
    const { definition, dialogue } = turn;
    this.path = new PathKeeper(
      definition,
      dialogue,
      route,
      run,
      (data) => turn.scope(data),
      turn.judge().onSkipIfError,
    );
    this.needs = new Requirements(definition.fields, route, run);
  }

  async skip(step: Step): Promise<boolean> {
    const skipped = await this.path.skip(step);
    if (skipped) this.turn.emit("step_skipped", { routeId: this.route.id, stepId: step.id });
    return skipped;
  }

  next(step: Step, skipped: boolean): Promise<string | undefined> {
    return this.path.next(step, skipped);
  }

  loop(body: readonly Step[]): void {
    this.path.loop(body);
    for (const step of body) this.taskFailures.delete(step);
  }

  async enter(step: Step): Outcome {
    try {
      return await this.takeStep(step);
    } catch (cause) {
      // Templates are the developer's code too.
      if (cause instanceof WayformError) throw cause;
      return this.fault(step, batchError("prepare_hook", cause, step.id));
    }
  }

  /** Asks for the route's own fields that no step ahead will ask for. Gives whether there were any. */
  async askLeftovers(step: Step, { required }: { required: boolean }): Promise<boolean> {
    const ahead = this.route.graph.ahead(step.id).flatMap((later) => (later === step ? [] : later.asks));
    const refused = this.turn.progress.blocked.filter(
      (field) => this.route.userFields.includes(field) && !ahead.includes(field),
    );
    const fields = union(refused, required ? this.needs.unasked(this.turn.data, ahead) : []);
    if (fields.length > 0) await askFor(this.turn, this.run, step, fields);
    return fields.length > 0;
  }

  fault(step: Step, error?: BatchError): { stop: Halt } {
    if (error) this.turn.fail(error);
    this.turn.notify("failed");
    askToRetry(this.turn, this.run, step);
    return { stop: error?.type === "run" ? "run_error" : "prepare_error" };
  }

  private async takeStep(step: Step): Outcome {
    const { turn, run } = this;
    const visit = visitOf(run, step.id);
    if (turn.progress.halted) return this.fault(step);
    const answeredAfterAll = !step.run && !step.task && this.open(step).length === 0;
    if (answeredAfterAll) delete visit.exit;
    if (visit.exit) return this.leave(step, visit.exit);

    const lacking = visit.ran ? [] : this.needs.missing(step.requires, turn.data);
    if (lacking.length > 0) return this.sendBack(step, lacking);
    const wouldPass = !visit.done && this.open(step).length === 0 && !this.waits(step);
    if (wouldPass && turn.progress.executed.length >= (turn.runtime.options.maxStepsPerBatch ?? Infinity)) {
      return { stop: "max_steps_reached" };
    }
    return (
      (await this.prepare(step)) ??
      (await this.collect(step)) ??
      (await this.confirm(step)) ??
      (await this.act(step)) ??
      (await this.complete(step))
    );
  }

  private open(step: Step): string[] {
    const { data, progress } = this.turn;
    const missing = this.needs.open(step, data);
    return step.asks.filter((field) => missing.includes(field) || progress.blocked.includes(field));
  }

  private waits(step: Step): boolean {
    if (step.confirm) return !isConfirmed(this.route, step, this.run, this.turn.data);
    const { answering } = this.turn.progress;
    const replied = this.run.visits[step.id]?.asked && answering?.id === step.id && answering.routeId === step.routeId;
    return step.pauses && !replied;
  }

  private async sendBack(step: Step, lacking: string[]): Outcome {
    const unreachable = lacking.filter((field) => !this.route.userFields.includes(field));
    if (unreachable.length > 0) {
      const problem = `${step.where} requires "${unreachable.join('", "')}", which only code can set, and nothing has.`;
      return this.fault(step, batchError("prepare_hook", new Error(problem), step.id));
    }
    const collector = this.needs.collectorOf(lacking[0] ?? "") ?? step;
    const fields = lacking.filter((field) => (this.needs.collectorOf(field) ?? step) === collector);
    const canPrepare = collector.prepare && this.needs.missing(collector.requires, this.turn.data).length === 0;
    const failed = canPrepare && (await this.prepare(collector));
    if (failed) return failed;
    if (this.needs.missing(fields, this.turn.data).length < fields.length) return { stop: "again" };
    return this.ask(collector, fields);
  }

  private async prepare(step: Step): Outcome {
    if (!step.prepare) return undefined;
    const { error, mustWalkAgain } = await prepareStep(this.turn, step, visitOf(this.run, step.id));
    if (error || this.turn.progress.halted) return this.fault(step, error);
    return mustWalkAgain ? { stop: "again" } : undefined;
  }

  private async collect(step: Step): Outcome {
    if (step.asks.length === 0) return undefined;
    await retryHeldEdits(this.turn, step);
    if (!this.run.visits[step.id]?.attempt) await recheck(this.turn, step.asks);
    const open = this.open(step);
    return open.length > 0 ? this.ask(step, open) : undefined;
  }

  private async ask(step: Step, fields: string[]): Outcome {
    const { turn, run } = this;
    const { progress } = turn;
    const missed = progress.missed && progress.answering?.id === step.id;
    const failed = missed || fields.some((field) => progress.blocked.includes(field));
    if (step.maxAttempts && failed && !progress.counted.includes(step.id)) {
      const visit = visitOf(run, step.id);
      progress.counted.push(step.id);
      visit.failures = (visit.failures ?? 0) + 1;
      if (visit.failures >= step.maxAttempts) return this.giveUp(step, fields);
    }
    await askFor(turn, run, step, fields);
    return { stop: "needs_input" };
  }

  private giveUp(step: Step, fields: string[]): Entered<Halt> {
    const { turn } = this;
    const exit = step.onMaxAttempts ?? END_ROUTE;
    turn.distrust(`"${step.id}" ran out of attempts`);
    turn.progress.blocked = turn.progress.blocked.filter((field) => !fields.includes(field));
    delete visitOf(this.run, step.id).failures;
    if (exit === "handoff") return { stop: "handoff" };
    if (exit === END_ROUTE) {
      turn.notify("gaveUp", { fields: turn.labels(fields) });
      turn.progress.verdict = "end_route";
    }
    return this.leave(step, exit);
  }

  private leave(step: Step, exit: string): Entered<Halt> {
    visitOf(this.run, step.id).exit = exit;
    settle(this.run, step.id);
    this.gaveUp = exit === END_ROUTE;
    return { goTo: exit };
  }

  private async confirm(step: Step): Outcome {
    if (!step.confirm || !this.waits(step)) return undefined;
    delete this.run.visits[step.id]?.confirmed;
    if (await this.askLeftovers(step, { required: true })) return { stop: "needs_input" };
    const before = this.turn.data;
    if ((await recheck(this.turn, this.route.userFields)).dropped.length > 0) return this.walkAgain(before);
    askToConfirm(this.turn, this.route, this.run, step);
    return { stop: "needs_input" };
  }

  private async act(step: Step): Outcome {
    const { turn, route, run } = this;
    const visit = visitOf(run, step.id);
    if (visit.ran || (!step.run && !step.task)) return undefined;
    if (await this.askLeftovers(step, { required: step.run !== undefined })) return { stop: "needs_input" };
    // The user asked for something other than the locked value that this would act on.
    const isDisputed = step.run && turn.progress.refusals.some(({ schemaPath }) => schemaPath === LOCKED);
    if (turn.progress.holdEffects || ((isDisputed || visit.held) && !visit.attempt?.pending)) {
      if (step.run && !visit.attempt) visit.held = true;
      askToRetry(turn, run, step);
      return { stop: "needs_input" };
    }
    const stopped = visit.attempt?.pending ? undefined : await this.checkBeforeActing(step);
    if (stopped) return stopped;
    if (!this.mayAct) return { stop: "paused" };
    if (step.task && !this.taskFailures.has(step)) {
      for (const [failed, error] of await runTasks(turn, route, run, step)) this.taskFailures.set(failed, error);
    }
    const error = step.task ? this.taskFailures.get(step) : await runEffect(turn, route, run, step);
    if (!error) return undefined;
    if (!step.onError || turn.signal.aborted) return this.fault(step, error);
    turn.fail(error);
    if (step.onError === END_ROUTE) turn.notify("failed");
    return this.leave(step, step.onError);
  }

  /** Hooks and the world may have changed things since the user said yes. */
  private async checkBeforeActing(step: Step): Outcome {
    const { turn, route, run } = this;
    const before = turn.data;
    const confirmations = confirmationsBefore(route, step, run);
    if (confirmations.some((earlier) => !isConfirmed(route, earlier, run, before))) return this.walkAgain(before);
    // A retry may find its own first try in the way: the seat that it has just taken.
    if (!step.run || run.visits[step.id]?.attempt?.inputs === effectInputs(route, step, before)) return undefined;
    const { dropped, unchecked } = await recheck(turn, route.userFields);
    if (dropped.length > 0) return this.walkAgain(before);
    if (unchecked.length === 0) return undefined;
    return this.fault(step, batchError("prepare_hook", new Error(`The check of "${unchecked[0]}" threw.`), step.id));
  }

  private walkAgain(before: Values): Entered<Halt> {
    rewind(this.run, this.route, before);
    return { stop: "again" };
  }

  private async complete(step: Step): Outcome {
    const { turn, run } = this;
    const visit = visitOf(run, step.id);
    if (visit.done) return visit.finalized === "stale" ? this.finalize(step) : undefined;
    if (step.pauses && this.waits(step)) {
      pose(turn, run, { kind: "wait", stepId: step.id, fields: [] }, tell(turn, step));
      return { stop: "needs_input" };
    }
    const hasSpoken = step.asks.length > 0 || step.pauses || (step.confirm && !step.run);
    if (!hasSpoken) turn.progress.speech.push(...tell(turn, step));
    visit.done = true;
    turn.progress.executed.push({ id: step.id, routeId: step.routeId });
    turn.emit("step_included", { routeId: step.routeId, stepId: step.id, batchSize: turn.progress.executed.length });
    return this.finalize(step);
  }

  private async finalize(step: Step): Outcome {
    if (!step.finalize) return undefined;
    const { error, mustWalkAgain } = await finalizeStep(this.turn, step, visitOf(this.run, step.id));
    if (error) this.turn.fail(error);
    return mustWalkAgain ? { stop: "again" } : undefined;
  }
}
