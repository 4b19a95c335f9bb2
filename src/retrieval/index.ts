export { DocumentRetriever, type DocumentRetrieverOptions, type SourceDocument } from "./document-retriever.js";
export type * from "./retriever.js";
