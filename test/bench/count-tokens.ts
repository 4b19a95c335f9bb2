import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import type { ModelRequest } from "wayform";

export { countTokens };

/** A request's texts, in the order in which vendors cache them. */
function partsOf({ tools, schema, system, messages }: ModelRequest) {
  return {
    tools: tools.length > 0 ? [JSON.stringify(tools)] : [],
    schema: schema ? [JSON.stringify(schema)] : [],
    instructions: [system],
    messages: messages.map(({ content }) => content),
  };
}

export type RequestPart = keyof ReturnType<typeof partsOf>;

const counts = new Map<string, number>();

function tokensOf(text: string): number {
  if (!counts.has(text)) counts.set(text, countTokens(text));
  return counts.get(text) as number;
}

/** The o200k tokens of these requests, or of one part of them. */
export function inputTokens(requests: readonly ModelRequest[], part?: RequestPart): number {
  const texts = requests.map(partsOf).flatMap((parts) => (part ? parts[part] : Object.values(parts).flat()));
  return texts.reduce((sum, text) => sum + tokensOf(text), 0);
}

/** The tokens of the longest start that all these requests share, byte for byte. */
export function prefixTokens(requests: readonly ModelRequest[]): number {
  const texts = requests.map((request) => Object.values(partsOf(request)).flat().join("\0")).sort();
  const [first = "", last = first] = [texts[0], texts.at(-1)];
  let length = 0;
  while (length < first.length && first[length] === last[length]) length++;
  const shared = first.slice(0, length).split("\0");
  return shared.reduce((sum, text) => sum + tokensOf(text), 0);
}
