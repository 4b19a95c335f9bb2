export type * from "./adapter.js";
export type { TableNames } from "./adapter-support.js";
export { MemoryAdapter, type MemoryAdapterOptions } from "./memory-adapter.js";
export * from "./persistence-manager.js";
export { PostgreSQLAdapter, type PostgreSQLAdapterOptions, type PostgreSQLClient } from "./postgresql-adapter.js";
export { SQLiteAdapter, type SQLiteAdapterOptions, type SQLiteDatabase } from "./sqlite-adapter.js";
