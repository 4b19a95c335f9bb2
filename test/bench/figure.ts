import type { Case } from "./sgd-cases.js";

/** A row of the table. */
export interface Figure {
  name: string;
  measured: string;
  target: string;
  met: boolean;
}

export interface Findings {
  figures: Figure[];
  /** What helps to read the figures, or to find the cause of a miss. */
  notes: string[];
}

export interface Workload {
  folder: string;
  cases: Case[];
}

export type Part = (workload: Workload) => Promise<Findings>;

/** Goes to stderr, so that stdout is only the report. */
export function progress(text: string): void {
  process.stderr.write(`  ${text}\n`);
}

export const sum = (numbers: readonly number[]) => numbers.reduce((total, number) => total + number, 0);
export const mean = (numbers: readonly number[]) => sum(numbers) / numbers.length;
export const median = (numbers: readonly number[]) =>
  numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)] ?? Number.NaN;

export const format = (number: number, digits = 0) =>
  number.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits });
export const percent = (share: number) => `${format(share * 100, 1)}%`;

export function markdownTable(head: readonly string[], rows: readonly (readonly string[])[]): string {
  return [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

/** The first few of a list of problems. */
export function firstFew(lines: readonly string[], count = 10): string[] {
  return lines.length > count ? [...lines.slice(0, count), `And ${lines.length - count} more.`] : [...lines];
}
