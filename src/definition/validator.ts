import { Ajv2020, type ValidateFunction } from "ajv/dist/2020.js";
import formats from "ajv-formats";
import type { JsonSchema } from "./json-schema.js";

export type { ErrorObject, ValidateFunction } from "ajv/dist/2020.js";

/** Gives a function that compiles each distinct schema once. */
export function createCompiler(): (schema: JsonSchema) => ValidateFunction {
  // Compiling already rejects malformed keywords, so the slow meta-schema is left out.
  const ajv = new Ajv2020({
    allErrors: true,
    strict: false,
    strictNumbers: true,
    logger: false,
    meta: false,
    validateSchema: false,
    addUsedSchema: false,
    ownProperties: true,
    code: { optimize: false },
  });
  formats.default(ajv);
  ajv.addFormat("time", /^([01][0-9]|2[0-3]):[0-5][0-9]$/);
  ajv.addFormat("phone", /^\+?(?:[ ().-]*[0-9]){6,15}$/);
  const compiled = new Map<string, ValidateFunction>();
  return ({ title: _title, description: _description, $schema: _dialect, ...schema }) => {
    const key = JSON.stringify(schema);
    const validate = compiled.get(key) ?? ajv.compile(schema);
    compiled.set(key, validate);
    return validate;
  };
}
