import { messageOf, WayformError } from "../errors.js";

/** A store's error keeps the driver's words in its `cause`, which a person at a terminal could not see. */
export function explain(error: unknown): string {
  const isStoreDown = error instanceof WayformError && error.code === "storage_unavailable" && error.cause;
  return isStoreDown ? `The session store failed: ${messageOf(error.cause)}` : messageOf(error);
}
