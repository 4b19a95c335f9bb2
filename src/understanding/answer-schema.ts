import type { Field } from "../definition/field-set.js";
import { type JsonSchema, typeOf } from "../definition/json-schema.js";
import { ACTS } from "../dialogue/understanding.js";

/** Vendors cap the values of an enum; past this many, the names are only listed in the instructions. */
const MAX_ENUM = 200;

function closed(properties: Record<string, JsonSchema>): JsonSchema {
  return { type: "object", properties, required: Object.keys(properties), additionalProperties: false };
}

function oneOf(names: readonly string[]): JsonSchema {
  return names.length > 0 && names.length <= MAX_ENUM ? { type: "string", enum: names } : { type: "string" };
}

function orNull(schema: JsonSchema): JsonSchema {
  return { ...schema, type: ["string", "null"], ...(schema.enum && { enum: [...schema.enum, null] }) };
}

/** A field and each of its parts, as in `address` and `address.city`. */
export function pathsOf(name: string, schema: JsonSchema): [string, JsonSchema][] {
  const parts = Object.entries(schema.properties ?? {}).flatMap(([key, part]) => pathsOf(`${name}.${key}`, part));
  return [[name, schema], ...parts];
}

/**
 * Values come as a list of name and value, not as one property per field: vendors cap optional and
 * nullable properties at a few dozen, and a list leaves nothing to pad.
 */
export function valuesSchema(fields: readonly Field[], { edits }: { edits: boolean }): JsonSchema {
  const paths = fields.flatMap((field) => pathsOf(field.name, field.schema));
  const lists = paths.filter(([, schema]) => typeOf(schema) === "array").map(([path]) => path);
  const scalar = { type: ["string", "number", "boolean"] };
  const value = lists.length > 0 ? { anyOf: [scalar, { type: "array", items: scalar }] } : scalar;
  const set = closed({ field: oneOf(paths.map(([path]) => path)), value });
  const listEdits = lists.length > 0 ? ["add", "remove"].map((op) => closed({ [op]: oneOf(lists), value })) : [];
  return { type: "array", items: edits ? { anyOf: [set, closed({ clear: { type: "string" } }), ...listEdits] } : set };
}

export function taskSchema(fields: readonly Field[]): JsonSchema {
  return closed({ values: valuesSchema(fields, { edits: false }) });
}

/** The keys are in the order that lets code check everything before the message begins. */
export function answerSchema(routeIds: string[], fields: readonly Field[], conditionIds: string[]): JsonSchema {
  return closed({
    route: orNull(oneOf(routeIds)),
    act: orNull(oneOf(ACTS)),
    values: valuesSchema(fields, { edits: true }),
    ...(conditionIds.length > 0 && {
      conditions: { type: "array", items: closed({ id: oneOf(conditionIds), holds: { type: "boolean" } }) },
    }),
    asking: orNull({}),
    message: { type: "string" },
  });
}
