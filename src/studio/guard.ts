import type { IncomingMessage } from "node:http";
import { Refusal } from "./wire.js";

export const SECURITY_HEADERS = new Map([
  [
    "content-security-policy",
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  ],
  ["cross-origin-resource-policy", "same-origin"],
  ["x-content-type-options", "nosniff"],
  ["referrer-policy", "same-origin"],
  ["cache-control", "no-store"],
]);

/** Any port, so that a forwarded one works. */
const OWN_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;

/** Loopback is not enough: any site can make a browser send requests here, or point its own name at this address. */
export function checkCaller({ headers: { host = "", origin } }: IncomingMessage): void {
  if (!OWN_HOST.test(host)) throw new Refusal(403, "The studio answers only to 127.0.0.1 and localhost.");
  if (origin !== undefined && origin !== `http://${host}`) {
    throw new Refusal(403, "The studio answers only to its own page.");
  }
}
