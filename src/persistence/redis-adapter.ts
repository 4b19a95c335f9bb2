import { DefinitionError } from "../errors.js";
import type {
  HistoryRecord,
  PersistenceAdapter,
  ReadOptions,
  SessionQuery,
  SessionRecord,
  SessionSnapshot,
  SessionWrite,
} from "./adapter.js";
import { checkDriver, matchesQuery } from "./adapter-support.js";

/** The part of an ioredis client or cluster that is used. */
export interface RedisClient {
  eval(script: string, keyCount: number, ...keysAndArguments: (string | number)[]): Promise<unknown>;
}

/** A client, which stays yours to close, and where the keys go. */
export interface RedisAdapterOptions {
  redis: RedisClient;
  /** Starts every key. Default: `{wayform}:`. A cluster needs the braces, which keep the keys in one slot. */
  keyPrefix?: string;
}

// A session is one hash, so that it can only vanish whole: `version`, `head` (the record less its body), `body`, `seq`,
// `index` (its entries in the index), a field for each history item by its seq, and `receipt:<messageId>`.
// The index is one sorted set of "<list>\n<id>", read by prefix. Ids hold no control characters.

const READ = `
local found = redis.call('HMGET', KEYS[1], 'head', 'body', 'seq', ARGV[2])
if not found[1] then return false end
local last = tonumber(found[3]) or 0
found[3] = last
for seq = math.max(1, last - ARGV[1] + 1), last do found[#found + 1] = redis.call('HGET', KEYS[1], seq) end
return found`;

const UNINDEX = "for _, entry in ipairs(cjson.decode(old[2] or '[]')) do redis.call('ZREM', KEYS[2], entry) end";

// Redis undoes nothing, but only a script's first write can be refused for lack of memory, so that must be the HSET.
const WRITE = `
local old = redis.call('HMGET', KEYS[1], 'version', 'index')
if (old[1] or '') ~= ARGV[1] then return 0 end
redis.call('HSET', KEYS[1], 'index', ARGV[2])
for at = 3, #ARGV, 2 do redis.call('HSET', KEYS[1], ARGV[at], ARGV[at + 1]) end
if old[2] == ARGV[2] then return 1 end
${UNINDEX}
for _, entry in ipairs(cjson.decode(ARGV[2])) do redis.call('ZADD', KEYS[2], 0, entry) end
return 1`;

const HISTORY = `
local items = {}
local last = math.min(tonumber(ARGV[2]), tonumber(redis.call('HGET', KEYS[1], 'seq')) or 0)
for seq = tonumber(ARGV[1]), last do items[#items + 1] = redis.call('HGET', KEYS[1], seq) end
return items`;

const RANGE = "return redis.call('ZRANGEBYLEX', KEYS[1], ARGV[1], ARGV[2], 'LIMIT', 0, ARGV[3])";

const DELETE = `
local old = redis.call('HMGET', KEYS[1], 'version', 'index')
if ARGV[1] ~= '' and old[1] ~= ARGV[1] then return 0 end
${UNINDEX}
return redis.call('UNLINK', KEYS[1])`;

/** Keeps sessions in Redis or Valkey. Each change is one script, and so atomic. */
export class RedisAdapter implements PersistenceAdapter {
  readonly #redis: RedisClient;
  readonly #prefix: string;
  readonly #index: string;

  constructor(options: RedisAdapterOptions) {
    checkDriver("RedisAdapter", options, ["redis", "keyPrefix"], "eval", "new Redis() of ioredis");
    const { redis, keyPrefix = "{wayform}:" } = options;
    if (typeof keyPrefix !== "string" || !/^[!-~]{1,100}$/.test(keyPrefix)) {
      throw new DefinitionError("RedisAdapter", "`keyPrefix` must be 1 to 100 ASCII characters, with no spaces.");
    }
    this.#redis = redis;
    this.#prefix = keyPrefix;
    this.#index = `${keyPrefix}index`;
  }

  async read(id: string, { tail, messageId = "" }: ReadOptions): Promise<SessionSnapshot | undefined> {
    const found = await this.#redis.eval(READ, 1, this.#key(id), tail, `receipt:${messageId}`);
    if (!found) return undefined;
    const [head, body, last, receipt, ...items] = found as [string, string, number, string | null, ...string[]];
    const record = { ...JSON.parse(head), body };
    return { record, tail: numbered(items, last - items.length + 1), receipt: receipt ?? undefined };
  }

  async write({ record, expected, append }: SessionWrite): Promise<boolean> {
    const { body, ...head } = record;
    const { id, userId, status } = record;
    const lists = [listOf({}), listOf({ status }), ...(userId === null ? [] : [listOf({ userId })])];
    const fields: (string | number)[] = ["version", record.version, "head", JSON.stringify(head), "body", body];
    for (const item of append) {
      fields.push("seq", item.seq, item.seq, item.body);
      if (item.receipt !== null) fields.push(`receipt:${item.messageId}`, item.receipt);
    }
    const index = JSON.stringify(lists.map((list) => `${list}\n${id}`));
    return Number(await this.#redis.eval(WRITE, 2, this.#key(id), this.#index, expected ?? "", index, ...fields)) === 1;
  }

  async history(id: string, { first, last }: { first: number; last: number }): Promise<HistoryRecord[]> {
    return numbered((await this.#redis.eval(HISTORY, 1, this.#key(id), first, last)) as string[], first);
  }

  async list(query: SessionQuery): Promise<SessionRecord[]> {
    const list = listOf(query);
    const records: SessionRecord[] = [];
    let entries = [`${list}\n${query.after ?? ""}`];
    do {
      // "\v" is the character after "\n".
      const range = [`(${entries.at(-1)}`, `(${list}\v`, Math.max(query.limit, 50)];
      entries = (await this.#redis.eval(RANGE, 1, this.#index, ...range)) as string[];
      const found = await Promise.all(entries.map((entry) => this.read(entry.slice(list.length + 1), { tail: 0 })));
      records.push(...found.flatMap((one) => (one && matchesQuery(one.record, query) ? one.record : [])));
    } while (entries.length >= query.limit && records.length < query.limit);
    return records.slice(0, query.limit);
  }

  async delete(id: string, expected = ""): Promise<boolean> {
    return Number(await this.#redis.eval(DELETE, 2, this.#key(id), this.#index, expected)) === 1;
  }

  #key(id: string): string {
    return `${this.#prefix}session:${id}`;
  }
}

/** The narrowest list of the index that has all matches. */
function listOf({ userId, status }: { userId?: string; status?: string }): string {
  if (userId !== undefined) return `user:${userId}`;
  return status === undefined ? "all" : `status:${status}`;
}

function numbered(bodies: string[], first: number): HistoryRecord[] {
  return bodies.map((body, index) => ({ seq: first + index, body }));
}
