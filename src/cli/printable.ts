/** Control characters, which a terminal would obey, and the marks that reorder the text around them. */
const UNSAFE = /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

/** Spells them out as JSON does. It goes character by character, so text may be cut anywhere first. */
export function printable(text: string): string {
  return text.replace(UNSAFE, (char) =>
    char === "\r" ? "" : `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
