import type { FieldSet } from "../definition/field-set.js";
import type { Values } from "../definition/values.js";
import type { ModelMessage } from "../providers/provider.js";

/** Only the app may open or close a <state> block. */
export function defuse(text: string): string {
  return text.replace(/<(?=\s*\/?\s*state)/gi, "‹");
}

export function stateMessage(lines: readonly (string | false | undefined)[]): ModelMessage {
  return { role: "user", content: `<state>\n${defuse(lines.filter(Boolean).join("\n"))}\n</state>` };
}

const clocks = new Map<string, Intl.DateTimeFormat>();

export function clockLine(now: Date, timeZone: string, locale: string | undefined): string {
  // Making a formatter costs more than the rest of a turn. Zones are checked names, so the map stays small.
  const clock =
    clocks.get(timeZone) ??
    new Intl.DateTimeFormat("en-CA", {
      timeZone,
      weekday: "long",
      year: "numeric",
      month: "2-digit",
      day: "2-digit",
      hour: "2-digit",
      minute: "2-digit",
      hourCycle: "h23",
    });
  clocks.set(timeZone, clock);
  const at = Object.fromEntries(clock.formatToParts(now).map(({ type, value }) => [type, value]));
  const time = `${at.weekday} ${at.year}-${at.month}-${at.day} ${at.hour}:${at.minute} ${timeZone}`;
  return `Now: ${time}${locale ? `, locale ${locale}` : ""}`;
}

/** The stored values, with sensitive ones named but not shown. */
export function knownLine(data: Values, fields?: FieldSet): string | false {
  const shown = Object.entries(data).map(([name, value]) => [name, fields?.get(name).sensitive ? "(given)" : value]);
  return shown.length > 0 && `Known: ${JSON.stringify(Object.fromEntries(shown))}`;
}
