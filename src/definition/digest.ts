import { createHash } from "node:crypto";
import { fingerprint } from "./values.js";

/** A hash in hex that is equal for equal values, whatever their key order. */
export function digestOf(value: unknown): string {
  return createHash("sha256").update(fingerprint(value)).digest("hex");
}
