/** A piece of a document that may answer a question. */
export interface Passage {
  /** The document's id. */
  id: string;
  title?: string;
  url?: string;
  text: string;
  /** From 0 to 1: how well it covers the question. From 0.75 up counts as strong evidence. */
  score: number;
}

/** Finds passages for a user's question. */
export interface Retriever {
  /** Best first. */
  search(query: string, options: { limit: number; signal: AbortSignal }): Promise<Passage[]>;
}
