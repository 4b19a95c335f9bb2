export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export function duration(ms) {
  return ms >= 1000 ? `${(ms / 1000).toFixed(1)} s` : `${ms < 10 ? ms.toFixed(1) : Math.round(ms)} ms`;
}

export const literal = (value) => JSON.stringify(value) ?? "";

export const pretty = (value) => JSON.stringify(value, null, 2);

export const words = (code) => code.replaceAll("_", " ");

/** Generated ids are cut; an app's own stay whole. */
export const shortId = (id) => (/^[\da-f-]{36}$/.test(id) ? id.slice(0, 8) : id);

export function toneOf(stoppedReason) {
  if (stoppedReason.endsWith("_error") || stoppedReason === "rejected") return "failed";
  return ["route_complete", "end_route"].includes(stoppedReason) ? "done" : "open";
}
