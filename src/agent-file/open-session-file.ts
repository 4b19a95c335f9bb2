import { mkdir } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { messageOf } from "../errors.js";
import { SQLiteAdapter } from "../index.js";

/** Opens a SQLite file as a store, making it and its folder if need be. */
export async function openSessionFile(file: string): Promise<{ adapter: SQLiteAdapter; close(): void }> {
  const { default: Database } = await import("libsql");
  // Absolute, because the driver would take a name such as "libsql://host" for a server.
  const path = resolve(file);
  try {
    await mkdir(dirname(path), { recursive: true });
    const db = new Database(path);
    // Opening alone reads nothing, and so accepts any file.
    db.exec("PRAGMA busy_timeout = 5000; PRAGMA schema_version");
    return { adapter: new SQLiteAdapter({ db }), close: () => void db.close() };
  } catch (cause) {
    throw new Error(`Cannot keep sessions in ${file}: ${messageOf(cause)}`, { cause });
  }
}
