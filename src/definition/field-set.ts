import { DefinitionError, messageOf } from "../errors.js";
import { checkKnown, checkName, checkOptionNames } from "./checks.js";
import { type JsonSchema, type Schema, simplify, toJsonSchema, typeOf } from "./json-schema.js";
import type { FieldOptions } from "./options.js";
import { humanize } from "./text.js";
import { createCompiler, type ErrorObject, type ValidateFunction } from "./validator.js";
import { type Awaitable, type Choice, isRecord } from "./values.js";

type StandardValidate = (
  value: unknown,
) => Awaitable<{ issues?: readonly { message: string; path?: readonly unknown[] }[] }>;

export interface Field extends FieldOptions {
  readonly name: string;
  /** What the user hears it called: the schema's `title`, or the name in words. */
  readonly label: string;
  /** Simplified for reading; see {@link simplify}. */
  readonly schema: JsonSchema;
  /** A schema library's own check, which knows refinements that JSON Schema cannot express. */
  readonly refine?: StandardValidate;
}

type FieldsOptions = Readonly<Record<string, FieldOptions | undefined>>;

const compiled = new WeakMap<Schema, { fields: FieldSet; options?: FieldsOptions }>();

const INCOMPLETE = new Set(["required", "dependentRequired", "minProperties"]);

/** An agent's fields, with their validators compiled. Without a schema, any name holds any value. */
export class FieldSet {
  readonly required: readonly string[];
  private readonly fields = new Map<string, Field>();
  private readonly validators = new Map<string, ValidateFunction>();
  private readonly isOpen: boolean;

  constructor(source?: Schema, options: FieldsOptions = {}) {
    const root = source ? attempt("Agent schema", () => toJsonSchema(source)) : {};
    this.isOpen = !source;
    if (source && !isRecord(root.properties)) {
      throw new DefinitionError("Agent schema", 'it has no fields. Write { type: "object", properties: { … } }.');
    }
    this.required = root.required ?? [];
    const compile = createCompiler();
    const shape = (source as { shape?: Record<string, { "~standard"?: { validate: StandardValidate } }> })?.shape;
    for (const [name, schema] of Object.entries(root.properties ?? {})) {
      const where = `Field "${name}"`;
      checkName(where, name);
      const shared = JSON.stringify(schema).includes('"$ref"') && { $defs: root.$defs, definitions: root.definitions };
      this.validators.set(
        name,
        attempt(where, () => compile({ ...shared, ...schema })),
      );
      this.add(name, simplify(schema, root), options[name], shape?.[name]?.["~standard"]?.validate);
    }
    for (const [name, own] of Object.entries(options)) {
      checkOptionNames(`Field "${name}"`, own ?? {}, ["validate", "choices", "verbatim", "sensitive"]);
      if (this.isOpen) this.add(name, {}, own);
      else this.checkField("Agent option `fields`", name);
    }
  }

  /** For callers that are handed the schema on every call, so that it is still compiled once. */
  static for(source?: Schema, options?: FieldsOptions): FieldSet {
    const cached = source && compiled.get(source);
    if (cached && cached.options === options) return cached.fields;
    const fields = new FieldSet(source, options);
    if (source) compiled.set(source, { fields, options });
    return fields;
  }

  private add(name: string, schema: JsonSchema, options?: FieldOptions, refine?: StandardValidate): void {
    this.fields.set(name, { ...options, name, schema, label: schema.title ?? humanize(name), refine });
  }

  all(): Field[] {
    return [...this.fields.values()];
  }

  has(name: string): boolean {
    return this.isOpen ? !(name in Object.prototype) : this.fields.has(name);
  }

  get(name: string): Field {
    return this.fields.get(name) ?? { name, label: humanize(name), schema: {} };
  }

  checkField(where: string, name: string): void {
    checkName(where, name);
    if (!this.isOpen) checkKnown(where, "field", name, [...this.fields.keys()], "Add it to the agent's schema");
  }

  /** The first thing wrong with a value. A missing part of an object is not wrong yet. */
  errorIn(name: string, value: unknown): ErrorObject | undefined {
    const validate = this.validators.get(name);
    if (!validate || validate(value)) return undefined;
    const errors = validate.errors ?? [];
    const lacksPart = (error: ErrorObject) => INCOMPLETE.has(error.keyword) && !/\/\d+(\/|$)/.test(error.instancePath);
    // In "object or null", the other arm's complaints say nothing about the object.
    const isNullArm = (error: ErrorObject) =>
      typeOf(this.get(name).schema) === "object" &&
      errors.some(lacksPart) &&
      (error.keyword === "anyOf" || error.params.type === "null") &&
      errors.some((other) => other.params.type === "null" && other.instancePath === error.instancePath);
    return errors.find((error) => !lacksPart(error) && !isNullArm(error));
  }

  /** Defined, with every required part. */
  isComplete(name: string, value: unknown): boolean {
    return value !== undefined && (!isRecord(value) || (this.validators.get(name)?.(value) ?? true));
  }

  /** The choices that the schema itself lists, for the field or for its items. */
  listedChoices(name: string): Choice[] | undefined {
    const { schema } = this.get(name);
    if (typeOf(schema) === "boolean" && !schema.enum) return [true, false];
    return (schema.enum ?? schema.items?.enum)?.filter((member) => typeof member !== "object") as Choice[] | undefined;
  }
}

function attempt<T>(where: string, make: () => T): T {
  try {
    return make();
  } catch (cause) {
    throw new DefinitionError(where, `not a usable schema: ${messageOf(cause)}`, cause);
  }
}
