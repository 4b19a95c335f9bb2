const MAX_FORMATS = 500;
const formats = new Map<string, Intl.DateTimeFormat>();

/** Making a format costs more than the rest of a turn, so each is made once. */
export function dateFormat(locale: string, options: Intl.DateTimeFormatOptions): Intl.DateTimeFormat {
  const key = JSON.stringify([locale, options]);
  // Locales and zones come from clients, so the map needs a bound.
  if (formats.size > MAX_FORMATS) formats.clear();
  const format = formats.get(key) ?? new Intl.DateTimeFormat(locale, options);
  formats.set(key, format);
  return format;
}
