import { type Browser, chromium } from "playwright-core";
import { findProgram, lacks } from "./outside-program.js";

const executablePath = findProgram("chromium") ?? findProgram("chromium-browser") ?? findProgram("google-chrome");

/** For `describe.skipIf`. */
export function lacksBrowser(): boolean {
  return lacks(executablePath, "chromium");
}

/** A headless Chromium that contacts nothing but the pages it is sent to. Close it in `afterAll`. */
export function launchBrowser(): Promise<Browser> {
  return chromium.launch({
    executablePath,
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--no-first-run",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
    ],
  });
}
