// A llama-architecture model in GGUF whose only knowledge is how often each byte should come.
// Under a grammar it writes well-formed nonsense, and soon stops.

const WIDTH = 32;
const ALIGNMENT = 32;
const TYPE = { uint32: 4, int32: 5, float32: 6, bool: 7, string: 8, array: 9 };
const TOKEN = { normal: 1, unknown: 2, control: 3, byte: 6 };

const CHAT_TEMPLATE = [
  "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n{% endfor %}",
  "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}",
].join("");

function logitOfByte(byte: number): number {
  const char = String.fromCharCode(byte);
  if (char === '"') return 2.5;
  if ("]}".includes(char)) return 2;
  if (/[a-z,]/.test(char)) return 0.5;
  return byte > 32 && byte < 127 && char !== "\\" ? -3 : -25;
}

const VOCABULARY = [
  { text: "<unk>", type: TOKEN.unknown, logit: -25 },
  { text: "<|im_start|>", type: TOKEN.control, logit: -25 },
  { text: "<|im_end|>", type: TOKEN.control, logit: 2 },
  { text: "▁", type: TOKEN.normal, logit: -6 },
  ...Array.from({ length: 256 }, (_, byte) => ({
    text: `<0x${Buffer.of(byte).toString("hex").toUpperCase()}>`,
    type: TOKEN.byte,
    logit: logitOfByte(byte),
  })),
];

class GgufWriter {
  private readonly pieces: Uint8Array[] = [];
  private length = 0;

  raw({ buffer, byteOffset, byteLength }: ArrayBufferView) {
    this.pieces.push(new Uint8Array(buffer, byteOffset, byteLength));
    this.length += byteLength;
    return this;
  }
  uint32 = (value: number) => this.raw(Uint32Array.of(value));
  int32 = (value: number) => this.raw(Int32Array.of(value));
  uint64 = (value: number) => this.raw(BigUint64Array.of(BigInt(value)));
  float32 = (value: number) => this.raw(Float32Array.of(value));
  bool = (value: boolean) => this.raw(Uint8Array.of(Number(value)));
  string = (value: string) => this.uint64(Buffer.byteLength(value)).raw(Buffer.from(value));
  align = () => this.raw(new Uint8Array(-this.length & (ALIGNMENT - 1)));
  bytes = () => Buffer.concat(this.pieces);

  entry(key: string, type: keyof typeof TYPE, value: unknown) {
    const write = this[type as "string"] as (item: unknown) => unknown;
    this.string(key);
    if (Array.isArray(value)) this.uint32(TYPE.array).uint32(TYPE[type]).uint64(value.length);
    else this.uint32(TYPE[type]);
    for (const item of [value].flat()) write(item);
  }
}

const METADATA: [string, keyof typeof TYPE, unknown][] = [
  ["general.architecture", "string", "llama"],
  ["llama.block_count", "uint32", 1],
  ["llama.context_length", "uint32", 65_536],
  ["llama.embedding_length", "uint32", WIDTH],
  ["llama.feed_forward_length", "uint32", WIDTH],
  ["llama.attention.head_count", "uint32", 1],
  ["llama.attention.layer_norm_rms_epsilon", "float32", 1e-6],
  ["tokenizer.chat_template", "string", CHAT_TEMPLATE],
  ["tokenizer.ggml.model", "string", "llama"],
  ["tokenizer.ggml.tokens", "string", VOCABULARY.map(({ text }) => text)],
  ["tokenizer.ggml.token_type", "int32", VOCABULARY.map(({ type }) => type)],
  ["tokenizer.ggml.eos_token_id", "uint32", 2],
  ["tokenizer.ggml.add_bos_token", "bool", false],
  ["tokenizer.ggml.add_space_prefix", "bool", false],
];

const QUOTE = VOCABULARY.find(({ text }) => text === "<0x22>");

/** The same weight throughout each half of a row. */
const row = (left: number, right = left) => new Float32Array(WIDTH).fill(left).fill(right, WIDTH / 2);

/**
 * The one block adds nothing, so a logit is the last token's embedding times an output row. Only the quote's
 * embedding differs from the rest, and it rules out a second quote: no string is ever empty.
 */
const TENSORS = [
  { name: "token_embd", rows: VOCABULARY.map((token) => row(1, token === QUOTE ? -1 : 1)) },
  {
    name: "output",
    rows: VOCABULARY.map((token) => {
      const afterQuote = token === QUOTE ? -25 : token.logit;
      return row((token.logit + afterQuote) / WIDTH, (token.logit - afterQuote) / WIDTH);
    }),
  },
  ...["output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"].map((name) => ({ name, rows: [row(1)] })),
  ...["attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"].map((name) => ({
    name: `blk.0.${name}`,
    rows: Array.from({ length: WIDTH }, () => row(0)),
  })),
];

export function tinyModel(): Buffer {
  const file = new GgufWriter().raw(Buffer.from("GGUF")).uint32(3).uint64(TENSORS.length).uint64(METADATA.length);
  for (const entry of METADATA) file.entry(...entry);
  let offset = 0;
  for (const { name, rows } of TENSORS) {
    const shape = rows.length > 1 ? [WIDTH, rows.length] : [WIDTH];
    file.string(`${name}.weight`).uint32(shape.length);
    for (const size of shape) file.uint64(size);
    file.uint32(0).uint64(offset);
    offset += rows.length * WIDTH * Float32Array.BYTES_PER_ELEMENT;
  }
  file.align();
  for (const weights of TENSORS.flatMap(({ rows }) => rows)) file.raw(weights);
  return file.bytes();
}
