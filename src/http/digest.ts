import { createHash } from "node:crypto";

/** A short name for a text of any length, from which the text cannot be had. */
export function digest(text: string): string {
  return createHash("sha256").update(text).digest("base64url").slice(0, 22);
}
