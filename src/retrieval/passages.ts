import { cleanText, truncate } from "../definition/text.js";

export interface Piece {
  /** The Markdown heading that it stands under. */
  heading?: string;
  text: string;
}

/** Cuts at the last sentence end that fits, or else the last line break or space. */
function* cut(paragraph: string, length: number): Iterable<string> {
  let rest = paragraph;
  while (rest.length > length) {
    const room = truncate(rest, length);
    const head =
      /^.*(?:[.!?]\s|[。！？।؟])/s.exec(room)?.[0] ?? /^.*\n/s.exec(room)?.[0] ?? /^.*\s/s.exec(room)?.[0] ?? room;
    yield head.trim();
    rest = rest.slice(head.length).trimStart();
  }
  if (rest) yield rest;
}

/** A passage for each paragraph. One that ends in a question mark or a colon leads into the next, as in an FAQ. */
export function splitIntoPassages(text: string, length: number): Piece[] {
  const paragraphs: Piece[] = [];
  let heading: string | undefined;
  let isOpen = false;
  for (const line of cleanText(text)
    .split(/\r\n?|\n/)
    .map((raw) => raw.trim())) {
    const last = paragraphs.at(-1);
    if (/^#{1,6}\s/.test(line)) {
      heading = line.replace(/^#+\s+/, "");
      isOpen = false;
    } else if (line === "") {
      if (!/[?？؟:：]\**$/.test(last?.text.slice(-4) ?? "")) isOpen = false;
    } else {
      if (last && isOpen) last.text += `\n${line}`;
      else paragraphs.push({ heading, text: line });
      isOpen = true;
    }
  }
  return paragraphs.flatMap((paragraph) =>
    [...cut(paragraph.text, length)].map((part) => ({ ...paragraph, text: part })),
  );
}
