import type { AgentResponse } from "../agent/response.js";
import { type Choice, sameValue, type Values } from "../definition/values.js";
import type { BatchErrorType, StoppedReason } from "../dialogue/outcome.js";

/** What must hold after a turn. What is left out is not checked. */
export interface Expected<Data = Values> {
  /** The listed fields have these values. `undefined` means that the field has none. */
  data?: { [Field in keyof Data]?: Data[Field] | undefined };
  /** The id of the step that is asked, or `null` for no question. */
  asking?: string | null;
  choices?: readonly Choice[];
  /** The id of the active route, or `null` for none. */
  route?: string | null;
  /** Text that the reply contains, or a pattern that it matches. */
  reply?: string | RegExp;
  stoppedReason?: StoppedReason;
  /** Whether a route came to its end in this turn. */
  complete?: boolean;
  /** All the steps whose `run` succeeded in this turn, in order. */
  ran?: readonly string[];
  /** All the tools that the model ran in this turn, in any order. */
  tools?: readonly string[];
  /** The tools of all the calls that wait for approval. */
  approvals?: readonly string[];
  /** The type of the result's error, or `null` for none. */
  error?: BatchErrorType | null;
  /** The number of model calls. */
  calls?: number;
}

/** What a turn gave and did. */
export interface Observed {
  response: AgentResponse;
  ran: string[];
  tools: string[];
}

function actualOf({ response, ran, tools }: Observed): Record<keyof Expected, unknown> {
  return {
    data: response.session.data,
    asking: response.asking?.stepId ?? null,
    choices: response.asking?.choices ?? [],
    route: response.session.currentRoute?.id ?? null,
    reply: response.message,
    stoppedReason: response.stoppedReason,
    complete: response.isRouteComplete,
    ran,
    tools: tools.toSorted(),
    approvals: response.approvals?.map(({ toolName }) => toolName) ?? [],
    error: response.error?.type ?? null,
    calls: response.usage.calls,
  };
}

const show = (value: unknown) => (value instanceof RegExp ? String(value) : (JSON.stringify(value) ?? "nothing"));

/** A line for each expectation that the turn did not meet. */
export function unmet(expected: Expected, observed: Observed): string[] {
  const { message, session, error } = observed.response;
  const actual = actualOf(observed);
  const { data = {}, reply, ...plain } = { ...expected, tools: expected.tools?.toSorted() };
  const lines: string[] = [];
  const compare = (name: string, wanted: unknown, got: unknown) => {
    if (!sameValue(wanted, got)) lines.push(`${name}: expected ${show(wanted)}, got ${show(got)}`);
  };
  for (const [field, wanted] of Object.entries(data)) compare(`data.${field}`, wanted, session.data[field]);
  for (const [name, wanted] of Object.entries(plain)) {
    // A misspelt expectation would otherwise pass without checking anything.
    if (!Object.hasOwn(actual, name)) lines.push(`${name}: no such expectation. Use ${Object.keys(actual).join(", ")}`);
    else if (wanted !== undefined) compare(name, wanted, actual[name as keyof Expected]);
  }
  if (reply !== undefined && !(typeof reply === "string" ? message.includes(reply) : message.search(reply) >= 0)) {
    lines.push(`reply: expected to find ${show(reply)} in ${show(message)}`);
  }
  const isForeseen = expected.error !== undefined || expected.stoppedReason?.endsWith("_error");
  if (error && error.type !== "data_validation" && !isForeseen) {
    lines.push(`error: expected none, got "${error.type}": ${error.message}`);
  }
  return lines;
}
