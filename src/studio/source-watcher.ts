import { readFileSync, type Stats, unwatchFile, watchFile } from "node:fs";
import { fileURLToPath } from "node:url";
import { createJiti } from "jiti";

const LOCAL_IMPORT = /\b(?:from|import|require)\s*\(?\s*["'](\.\.?\/[^"']*)["']/g;

function importsOf(file: string): string[] {
  try {
    const jiti = createJiti(file);
    return [...readFileSync(file, "utf8").matchAll(LOCAL_IMPORT)].flatMap(([, specifier = ""]) => {
      const url = jiti.esmResolve(specifier, { try: true });
      return url ? fileURLToPath(url) : [];
    });
  } catch {
    // The loader reports a file that cannot be read.
    return [];
  }
}

/** Watches a file and its local imports. It polls, which survives editors that save by renaming. */
export class SourceWatcher {
  #files = new Set<string>();
  readonly #listener: (now: Stats, before: Stats) => void;

  constructor(onChange: () => void) {
    this.#listener = (now, before) => {
      if (now.mtimeMs !== before.mtimeMs || now.size !== before.size) onChange();
    };
  }

  follow(entry: string): void {
    const files = new Set([entry]);
    for (const file of files) for (const imported of importsOf(file)) files.add(imported);
    for (const file of files) if (!this.#files.has(file)) watchFile(file, { interval: 200 }, this.#listener);
    // One that is no longer imported stays watched: it may only be missing for a moment.
    this.#files = new Set([...this.#files, ...files]);
  }

  close(): void {
    for (const file of this.#files) unwatchFile(file, this.#listener);
  }
}
