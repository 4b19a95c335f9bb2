import { parseArgs } from "node:util";
import { AnthropicProvider, GeminiProvider, OpenAICompatibleProvider, OpenAIProvider, type Price } from "wayform";
import { readCommandLine, readWorkload } from "./command-line.js";
import { type Evaluation, evaluate } from "./evaluate.js";
import { firstFew, format, markdownTable, percent, progress } from "./figure.js";
import { countTurns, spread } from "./sgd-cases.js";

const PROVIDERS = new Map(
  Object.entries({
    openai: OpenAIProvider,
    anthropic: AnthropicProvider,
    gemini: GeminiProvider,
    compatible: OpenAICompatibleProvider,
  }),
);

const USAGE = `Usage: npm run eval -- <sgd folder> --provider <name> --model <name> [options]

  --provider           ${[...PROVIDERS.keys()].join(", ")}. The key comes from the vendor's usual variable.
  --base-url           The server's address. "compatible" needs it, and takes its key from EVAL_API_KEY.
  --input-price, --output-price, --cached-price
                       The price of a million tokens. Without the first two, no cost is given.
  --limit              Play only so many dialogues, evenly spread.
  --concurrency        Dialogues under way at once. Default: 4.
  --max-output-tokens  The cap for one call.`;

const COUNTS = ["limit", "concurrency", "max-output-tokens"];
const PRICES = ["input-price", "output-price", "cached-price"];

function readOptions() {
  const names = ["provider", "model", "base-url", ...COUNTS, ...PRICES];
  const options = Object.fromEntries(names.map((name) => [name, { type: "string" as const }]));
  const { values, positionals } = parseArgs({ allowPositionals: true, options });
  const numberFor = (name: string) => {
    const text = values[name];
    const [pattern, kind] = COUNTS.includes(name) ? [/^[1-9]\d*$/, "8"] : [/^\d*\.?\d+$/, "0.25"];
    if (text !== undefined && !pattern.test(text))
      throw new Error(`--${name} is "${text}". Give a number like ${kind}.`);
    return text === undefined ? undefined : Number(text);
  };
  const [limit, concurrency = 4, maxOutputTokens] = COUNTS.map(numberFor);
  const [input, output, cached] = PRICES.map(numberFor);
  const price = input === undefined || output === undefined ? undefined : { input, output, cached };
  if (!price && (input ?? output ?? cached) !== undefined)
    throw new Error("Give both --input-price and --output-price.");
  const Provider = PROVIDERS.get(values.provider?.toLowerCase() ?? "");
  if (!Provider || !values.model) throw new Error("Give --model, and one of the names below for --provider.");
  const apiKey = Provider === OpenAICompatibleProvider ? process.env.EVAL_API_KEY : undefined;
  const provider = new Provider({ model: values.model, baseURL: values["base-url"], apiKey, maxOutputTokens });
  const { cases } = readWorkload(positionals);
  return { cases: spread(cases, limit ?? cases.length), provider, price, concurrency };
}

function report({ dialogues, exact, values, extra, turns, failures, usage }: Evaluation, price?: Price): string {
  const stated = values.right + values.wrong + values.missing;
  const share = (part: number, whole: number) => `${percent(part / whole)} (${format(part)} of ${format(whole)})`;
  const cost = ({ input, cached = input, output }: Price) => {
    const total = ((usage.input - usage.cached) * input + usage.cached * cached + usage.output * output) / 1e6;
    return `${format(total, 4)} in all, ${format((total / turns) * 1000, 4)} per 1,000 turns`;
  };
  const table = markdownTable(
    ["Figure", "Measured"],
    [
      ["Value accuracy", share(values.right, stated)],
      ["Values wrong, missing, never stated", [values.wrong, values.missing, extra].map((n) => format(n)).join(", ")],
      ["Dialogues exactly right", share(exact, dialogues)],
      ["Model calls per turn", format(usage.calls / turns, 3)],
      ["Turns that the model failed", share(failures.length, turns)],
      [
        "Tokens per turn: input, of it cached, output",
        [usage.input, usage.cached, usage.output].map((n) => format(n / turns)).join(", "),
      ],
      ["Cost", price ? cost(price) : "no prices given"],
    ],
  );
  return [table, ...firstFew([...new Set(failures)], 5).map((failure) => `Failure: ${failure}`)].join("\n\n");
}

const { cases, provider, price, concurrency } = readCommandLine(USAGE, readOptions);
const about = `${provider.name} ${provider.model}: ${format(cases.length)} dialogues, ${format(countTurns(cases))} user turns.`;
console.log(`${about}\n`);
try {
  const every = Math.ceil(cases.length / 50);
  const onDialogue = ({ dialogues }: Evaluation) =>
    dialogues % every === 0 && progress(`${dialogues} of ${cases.length}`);
  console.log(report(await evaluate(cases, provider, { concurrency, onDialogue }), price));
} catch (error) {
  console.error((error as Error).message);
  process.exit(1);
}
