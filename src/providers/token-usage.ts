import type { TokenUsage } from "./provider.js";

/** The sum. A count that a vendor left out is 0. */
export function sumUsage(...parts: ({ [Kind in keyof TokenUsage]?: number | null } | undefined)[]): TokenUsage {
  const sum = (kind: keyof TokenUsage) => parts.reduce((total, part) => total + (part?.[kind] ?? 0), 0);
  return { input: sum("input"), cached: sum("cached"), output: sum("output"), reasoning: sum("reasoning") };
}
