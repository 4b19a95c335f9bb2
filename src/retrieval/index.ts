export type * from "./retriever.js";
