import type { CallResult } from "./mcp-options.js";

/** A result as text. What is not text is named, never passed on as base64. */
export function contentText({ content = [], structuredContent }: CallResult): string {
  const parts = content.map(({ type, text, name, uri, mimeType, resource }) => {
    if (type === "text") return text;
    if (type === "resource_link") return `[link: ${name} ${uri}]`;
    if (resource?.text !== undefined) return `[resource: ${resource.uri}]\n${resource.text}`;
    return `[${[type, resource?.uri, mimeType ?? resource?.mimeType].filter(Boolean).join(" ")}, not shown]`;
  });
  // Servers are asked to repeat structured content as text, so it is added only where they have not.
  const isUntold = structuredContent !== undefined && !content.some(({ type }) => type === "text");
  return [...parts, ...(isUntold ? [JSON.stringify(structuredContent)] : [])].join("\n");
}
