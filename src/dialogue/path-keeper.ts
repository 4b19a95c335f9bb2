import type { Definition } from "../definition/definition.js";
import type { Scope } from "../definition/options.js";
import type { Route } from "../definition/route.js";
import type { Step } from "../definition/step.js";
import { omit, union, type Values } from "../definition/values.js";
import { branchSentences, entrySentences, isSkipped, type Judge, nextTarget } from "./conditions.js";
import { abandon } from "./correction.js";
import { replayOf, settle } from "./replay.js";
import { Requirements } from "./requirements.js";
import { type DialogueState, type Replay, type RouteRun, visitOf } from "./state.js";

/**
 * Decides which steps one run of a route takes, and remembers it.
 *
 * After a correction the route is walked again from its start. A condition may have flipped since it
 * was decided merely because the form has filled up (`skipIf: data.email` on the step that asks for
 * it), so an old decision falls only if the correction itself changes the condition's outcome.
 */
export class PathKeeper {
  constructor(
    private readonly definition: Definition,
    private readonly state: DialogueState,
    private readonly route: Route,
    private readonly run: RouteRun,
    private readonly scopeOf: (data: Values) => Scope,
    private readonly onSkipIfError: Judge["onSkipIfError"],
  ) {}

  async skip(step: Step): Promise<boolean> {
    const { run, state } = this;
    run.cursor = step.id;
    const visit = run.visits[step.id];
    const replay = replayOf(run, "entry", step.id);
    const skipped = this.isSettled(step, replay)
      ? false
      : await this.decideAgain((judge) => isSkipped(step, judge), replay, visit?.skipped === true);
    for (const sentence of entrySentences(step)) run.verdicts[sentence] ??= false;
    settle(run, step.id, ["entry"]);
    if (skipped && replay && !visit?.skipped) abandon(state, this.route, [step], replay.data, this.definition);
    if (skipped) visitOf(run, step.id).skipped = true;
    else delete visit?.skipped;
    return skipped;
  }

  /** Whether the step is entered whatever its conditions say now. */
  private isSettled(step: Step, replay: Replay | undefined): boolean {
    const visit = this.run.visits[step.id];
    if ((step.when === undefined && step.skipIf === undefined) || visit?.ran || visit?.attempt?.pending) return true;
    if (replay || !visit || visit.skipped) return false;
    // An answer completes its step, even one that makes the step's own `skipIf` true.
    const open = new Requirements(this.definition.fields, this.route, this.run).open(step, this.state.data);
    return visit.done === true || (visit.asked === true && step.asks.length > 0 && open.length === 0);
  }

  async next(step: Step, skipped: boolean): Promise<string | undefined> {
    const { run, route } = this;
    const visit = visitOf(run, step.id);
    const recorded = visit.to;
    const stillExists = recorded !== undefined && route.graph.waysOn(step).includes(recorded);
    const replay = stillExists ? replayOf(run, "exit", step.id) : undefined;
    const decide = (judge: Judge) => nextTarget(route, step, skipped, judge);
    // With a bypass, the way on depends on the skip itself, which has been decided already.
    const to = await this.decideAgain(decide, route.graph.bypass(step) ? undefined : replay, recorded);
    for (const sentence of branchSentences(step)) run.verdicts[sentence] ??= false;
    if (stillExists && to !== recorded && !route.graph.loopBody(step, recorded)) {
      const onPath = to === undefined ? [] : route.graph.ahead(to);
      const left = route.graph.ahead(recorded).filter((old) => !onPath.includes(old));
      abandon(this.state, route, left, replay?.data ?? this.state.data, this.definition);
    }
    visit.to = to;
    settle(run, step.id);
    return to;
  }

  /** Starts a new visit of a loop's steps. */
  loop(all: readonly Step[]): void {
    const { run, state } = this;
    // Coming round after a failure must not repeat what succeeded before it, unless that is the very target.
    const isRecovery = all.some((step) => step.run && run.visits[step.id]?.exit);
    const body = all.filter((step, index) => !(isRecovery && index > 0 && step.run && run.visits[step.id]?.ran));
    const asked = union(...body.map((step) => step.collect));
    const stillLocked = this.route
      .getAllSteps()
      .filter((step) => !body.includes(step) && step.run && run.visits[step.id]?.ran)
      .flatMap((step) => step.requires);
    const cleared = asked.filter((field) => !stillLocked.includes(field));
    state.data = omit(state.data, cleared);
    const freed = union(cleared, ...body.map((step) => step.requires));
    run.locked = run.locked.filter((field) => stillLocked.includes(field) || !freed.includes(field));
    run.declined = run.declined.filter((field) => !cleared.includes(field));
    for (const step of body) {
      const { attempt, ran } = run.visits[step.id] ?? {};
      delete run.visits[step.id];
      // Coming round with nothing asked is a retry of the same side effect, which must keep its key.
      if (attempt && !ran && asked.length === 0) run.visits[step.id] = { attempt };
      settle(run, step.id);
      for (const sentence of [...entrySentences(step), ...branchSentences(step)]) delete run.verdicts[sentence];
    }
  }

  private async decideAgain<T>(
    decide: (judge: Judge) => Promise<T>,
    replay: Replay | undefined,
    recorded: T,
  ): Promise<T> {
    const { run, onSkipIfError } = this;
    const now = await decide({ scope: () => this.scopeOf(this.state.data), verdicts: run.verdicts, onSkipIfError });
    if (!replay || now === recorded) return now;
    const before = await decide({ scope: () => this.scopeOf(replay.data), verdicts: replay.verdicts }).catch(
      () => recorded,
    );
    return before === now ? recorded : now;
  }
}
