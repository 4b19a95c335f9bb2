const OPEN = "<think>";
const CLOSE = "</think>";

/** Drops the `<think>` block that some local models put ahead of their answer. Its braces are not the answer's. */
export class ThinkFilter {
  private held: string | undefined = "";

  write(text: string): string {
    if (this.held === undefined) return text;
    const held = (this.held + text).trimStart();
    const close = held.indexOf(CLOSE);
    const isThinking = held.startsWith(OPEN);
    if (isThinking ? close < 0 : OPEN.startsWith(held)) {
      this.held = isThinking ? OPEN + held.slice(OPEN.length).slice(-CLOSE.length) : held;
      return "";
    }
    this.held = undefined;
    return isThinking ? held.slice(close + CLOSE.length) : held;
  }
}
