import { cleanText, truncate } from "../definition/text.js";
import { isRecord } from "../definition/values.js";
import { messageOf } from "../errors.js";

/** What a tool returned, as the model reads it. */
export function resultText(value: unknown): string {
  if (value === undefined || value === "") return "Done.";
  try {
    return typeof value === "string" ? value : (JSON.stringify(value) ?? "Done.");
  } catch (error) {
    // The tool did run, so this must not read as a failure to retry.
    return `Done, but the result is not JSON: ${messageOf(error)}`;
  }
}

export function cutTo(length: number, text: string): string {
  const kept = truncate(text, length);
  return cleanText(kept === text ? text : `${kept}\n[cut: ${text.length - kept.length} more characters]`);
}

/** A tool may fail by returning `{ ok: false }` or `{ success: false }` as well as by throwing. */
export function reportsFailure(value: unknown): boolean {
  return isRecord(value) && (value.ok === false || value.success === false);
}
