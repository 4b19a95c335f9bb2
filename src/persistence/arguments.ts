import { isRecord } from "../definition/values.js";
import { WayformError } from "../errors.js";

const MAX_ID_LENGTH = 200;

/** An id that every store keeps unchanged, and that none can take for an operator. */
export function checkId(name: string, id: unknown): string {
  if (typeof id === "string" && id.trim() && id.length <= MAX_ID_LENGTH && id.isWellFormed() && !/\p{Cc}/u.test(id)) {
    return id;
  }
  throw new WayformError(
    "invalid_input",
    `\`${name}\` must be a string of 1 to ${MAX_ID_LENGTH} characters, with no control characters.`,
  );
}

export function checkWhole(name: string, value: unknown, least: number, most = Infinity): void {
  if (value === undefined) return;
  if (Number.isSafeInteger(value) && (value as number) >= least && (value as number) <= most) return;
  const range = most === Infinity ? `${least} up` : `${least} to ${most}`;
  throw new WayformError("invalid_input", `\`${name}\` must be a whole number from ${range}.`);
}

/** A misspelt filter must not be taken for no filter. */
export function checkKeys(call: string, options: unknown, known: readonly string[]): void {
  if (isRecord(options) && Object.keys(options).every((key) => known.includes(key))) return;
  throw new WayformError("invalid_input", `The options of \`${call}\` are an object with any of: ${known.join(", ")}.`);
}
