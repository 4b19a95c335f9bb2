/** A message of a conversation, as an event. */
export interface HistoryEvent {
  kind: "message" | "tool";
  source: "user" | "assistant" | "tool" | "system";
  text: string;
  /** The speaker's or the tool's name. */
  name?: string;
}

/** A message as chat APIs commonly hold it. */
export interface HistoryInput {
  role: HistoryEvent["source"];
  content: string | null;
  name?: string;
}

/** Turns history items into events. */
export function convertHistoryToEvents(history: readonly HistoryInput[]): HistoryEvent[] {
  return history.map(({ role, content, name }) => ({
    kind: role === "tool" ? "tool" : "message",
    source: role,
    text: content ?? "",
    ...(name !== undefined && { name }),
  }));
}

/** One line of prompt text. The text is quoted, so that it cannot pose as another line. */
export function adaptEvent({ source, name, text }: HistoryEvent): string {
  return `${source}${name === undefined ? "" : ` ${JSON.stringify(name)}`}: ${JSON.stringify(text)}`;
}
