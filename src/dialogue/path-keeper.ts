import type { Definition } from "../definition/definition.js";
import type { Scope } from "../definition/options.js";
import type { Route } from "../definition/route.js";
import type { Step } from "../definition/step.js";
import { omit, union, type Values } from "../definition/values.js";
import { branchSentences, entrySentences, isSkipped, type Judge, nextTarget } from "./conditions.js";
import { abandon, settleReplay } from "./correction.js";
import { Requirements } from "./requirements.js";
import { type DialogueState, type RouteRun, visitOf } from "./state.js";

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
    if (step.when === undefined && step.skipIf === undefined) return false;
    if (visit?.ran || visit?.attempt?.pending) return false;
    const replaying = run.replay?.steps.includes(step.id);
    const open = new Requirements(this.definition.fields, this.route, run).open(step, state.data);
    const answered = visit?.asked && !visit.done && step.asks.length > 0 && open.length === 0;
    if (!replaying && (answered || visit?.done)) return false;

    const decide = (judge: Judge) => isSkipped(step, judge);
    const recorded = visit && replaying ? visit.skipped === true : undefined;
    const skipped = await this.decideAgain(decide, recorded);
    for (const sentence of entrySentences(step)) run.verdicts[sentence] ??= false;
    if (skipped && recorded === false) abandon(state, this.route, [step], this.definition);
    if (skipped) visitOf(run, step.id).skipped = true;
    else delete run.visits[step.id]?.skipped;
    return skipped;
  }

  async next(step: Step, skipped: boolean): Promise<string | undefined> {
    const { run, route } = this;
    const visit = visitOf(run, step.id);
    const recorded = run.replay?.steps.includes(step.id) ? visit.to : undefined;
    const stillExists = recorded !== undefined && route.graph.waysOn(step).includes(recorded);
    const decide = (judge: Judge) => nextTarget(route, step, skipped, judge);
    // A skipped step's way on may depend on the skip itself, which has been decided already.
    const keepable = stillExists && !route.graph.bypass(step);
    const to = await this.decideAgain(decide, keepable ? recorded : undefined);
    for (const sentence of branchSentences(step)) run.verdicts[sentence] ??= false;
    if (stillExists && to !== recorded) {
      const onPath = to === undefined ? [] : route.graph.ahead(to);
      run.cursor = onPath.length > 0 && to ? to : step.id;
      const left = route.graph.ahead(recorded).filter((old) => !onPath.includes(old));
      abandon(this.state, route, left, this.definition);
    }
    visit.to = to;
    settleReplay(run, step.id);
    return to;
  }

  /** Starts a new visit of a loop's steps. */
  loop(body: readonly Step[]): void {
    const { run, state } = this;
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
      delete run.visits[step.id];
      settleReplay(run, step.id);
      for (const sentence of [...entrySentences(step), ...branchSentences(step)]) delete run.verdicts[sentence];
    }
  }

  private async decideAgain<T>(decide: (judge: Judge) => Promise<T>, recorded: T | undefined): Promise<T> {
    const { run, onSkipIfError } = this;
    const now = await decide({ scope: () => this.scopeOf(this.state.data), verdicts: run.verdicts, onSkipIfError });
    const { replay } = run;
    if (!replay || recorded === undefined || now === recorded) return now;
    const before = await decide({ scope: () => this.scopeOf(replay.data), verdicts: replay.verdicts }).catch(
      () => recorded,
    );
    return before === now ? recorded : now;
  }
}
