import { matchChoice } from "../definition/coerce.js";
import type { Field, FieldSet } from "../definition/field-set.js";
import type { Scope } from "../definition/options.js";
import type { ValidationError } from "../definition/tool.js";
import { type Choice, copyJson, fingerprint, toList, type Values } from "../definition/values.js";
import type { Wording } from "../definition/wording.js";
import { type Collected, withChanges } from "./collect.js";
import { refuse, sayChoices } from "./refusal.js";

/** The `schemaPath` of a refusal by a check that threw. */
export const CHECK_FAILED = "check_failed";

type Verdict = { value: unknown } | { refusal: ValidationError };

/** Runs the developer's `validate` and `choices`, each at most once for the same data in one turn. */
export class Vetter {
  private readonly choices = new Map<string, Promise<readonly Choice[] | undefined>>();
  private readonly verdicts = new Map<string, Promise<Verdict>>();

  constructor(
    private readonly fields: FieldSet,
    private readonly wording: Wording,
    private readonly scopeOf: (data: Values) => Scope,
    private readonly onError: (error: unknown, field: string) => void,
  ) {}

  /** For when the context has changed, which the checks may read. */
  forget(): void {
    this.choices.clear();
    this.verdicts.clear();
  }

  /** The values allowed now, from code or else from the schema. Rejects if the developer's function does. */
  async choicesFor(name: string, data: Values): Promise<readonly Choice[] | undefined> {
    const { choices } = this.fields.get(name);
    if (!choices) return this.fields.listedChoices(name);
    const key = `${name}\n${fingerprint({ ...data, [name]: undefined })}`;
    return remember(this.choices, key, async () => choices(this.scopeOf(data)));
  }

  /** Takes out the changes that a check refuses. Each is checked beside the others of the same message. */
  async vet({ changes, refusals }: Collected, data: Values): Promise<Collected> {
    const kept = new Map(changes);
    for (const [name, value] of changes) {
      if (value === undefined) continue;
      const verdict = await this.check(name, withChanges(data, kept));
      if ("value" in verdict) {
        kept.set(name, verdict.value);
        continue;
      }
      // The others were checked against a value that will not be stored.
      kept.delete(name);
      return this.vet({ changes: kept, refusals: [...refusals, verdict.refusal] }, data);
    }
    return { changes: kept, refusals };
  }

  /** Checks the value that `data` holds for the field. */
  async check(name: string, data: Values): Promise<Verdict> {
    const field = this.fields.get(name);
    if (!field.choices && !field.validate && !field.refine) return { value: data[name] };
    return remember(this.verdicts, `${name}\n${fingerprint(data)}`, () =>
      this.runChecks(field, data).catch((error) => {
        this.onError(error, name);
        return { refusal: refuse(field, data[name], CHECK_FAILED, this.wording, "checkFailed") };
      }),
    );
  }

  private async runChecks(field: Field, data: Values): Promise<Verdict> {
    let value = data[field.name];
    const allowed = field.choices && (await this.choicesFor(field.name, data));
    if (allowed) {
      const matched = toList(value).map((item) => matchChoice(item, allowed));
      const spelled = Array.isArray(value) ? matched : matched[0];
      if (matched.includes(undefined) || this.fields.errorIn(field.name, spelled)) {
        const choices = sayChoices(allowed, field.schema.items ?? field.schema, this.wording);
        const phrase = allowed.length > 0 ? "invalidChoice" : "noChoices";
        return { refusal: refuse(field, value, "choices", this.wording, phrase, { choices }) };
      }
      value = spelled;
    }
    const isWhole = this.fields.isComplete(field.name, value);
    const { issues = [] } = (await field.refine?.(value)) ?? {};
    const issue = issues.find(({ path = [] }) => isWhole || (path.length > 0 && partAt(value, path) !== undefined));
    // `validate` is written for whole values.
    const reason = issue?.message ?? (isWhole && (await field.validate?.(copyJson(value), this.scopeOf(data))));
    if (!reason) return { value };
    const refusal = refuse(field, value, "validate", this.wording, "invalid");
    return { refusal: typeof reason === "string" ? { ...refusal, message: reason } : refusal };
  }
}

function partAt(value: unknown, path: readonly unknown[]): unknown {
  return path.reduce((inner, key) => (inner as Values | undefined)?.[String(key)], value);
}

function remember<T>(cache: Map<string, T>, key: string, make: () => T): T {
  const value = cache.get(key) ?? make();
  cache.set(key, value);
  return value;
}
