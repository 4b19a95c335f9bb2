import { digestOf } from "../definition/digest.js";
import { isRecord, type Values } from "../definition/values.js";

/** Nine letters and digits suit the strictest servers. */
export function callIdFrom(seed: unknown): string {
  return digestOf(seed).slice(0, 9);
}

/** For a call that came without an id. */
export function newCallId(): string {
  return callIdFrom(crypto.randomUUID());
}

/** Vendors want an object here, even for a call whose arguments were broken. Its result says what was wrong. */
export function argumentsObject(text: string): Values {
  try {
    const parsed: unknown = JSON.parse(text);
    return isRecord(parsed) ? parsed : {};
  } catch {
    return {};
  }
}
