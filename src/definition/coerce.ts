import { type JsonSchema, typeOf } from "./json-schema.js";
import { fold } from "./text.js";
import { isRecord, toList } from "./values.js";

/** The allowed value that `value` spells, whatever its case, accents or quotes. */
export function matchChoice(value: unknown, choices: readonly unknown[]): unknown {
  if (choices.includes(value)) return value;
  if (typeof value === "object") return undefined;
  const matches = choices.filter((choice) => fold(String(choice)) === fold(String(value)));
  return matches.length === 1 ? matches[0] : undefined;
}

/** A list or object may arrive as JSON in a string, because vendors cannot enforce every shape. */
function unquote(value: unknown): unknown {
  if (typeof value !== "string" || !/^\s*[[{]/.test(value)) return value;
  try {
    return JSON.parse(value);
  } catch {
    return value;
  }
}

/**
 * Brings a model's spelling of a value to the field's type where that changes no meaning.
 * Anything else is left as it is, for validation to refuse.
 */
export function coerce(value: unknown, schema: JsonSchema): unknown {
  if (schema.enum) return matchChoice(value, schema.enum) ?? value;
  const text = typeof value === "string" ? value.trim() : undefined;
  switch (typeOf(schema)) {
    case "integer":
    case "number":
      // "1.500" is left alone for an integer: it may mean fifteen hundred.
      return text && (typeOf(schema) === "integer" ? /^-?\d+$/ : /^-?\d+(\.\d+)?$/).test(text) ? Number(text) : value;
    case "boolean":
      return matchChoice(value, [true, false]) ?? value;
    case "string":
      if (schema.format === "time" && text) return text.replace(/^(\d\d?:\d\d):00$/, "$1").replace(/^\d:/, "0$&");
      return typeof value === "number" ? String(value) : (text ?? value);
    case "array":
      return toList(unquote(value)).map((item) => coerce(item, schema.items ?? {}));
    case "object": {
      const parts = unquote(value);
      if (!isRecord(parts)) return value;
      const said = Object.entries(parts).filter(([, part]) => isSaid(part));
      return Object.fromEntries(said.map(([name, part]) => [name, coerce(part, schema.properties?.[name] ?? {})]));
    }
    default:
      return value;
  }
}

/** Models pad what was not said with `null`, `[]` and `{}`. */
export function isSaid(value: unknown): boolean {
  if (value === null || value === undefined) return false;
  return typeof value !== "object" || Object.values(value).some(isSaid);
}
