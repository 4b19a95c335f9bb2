import Handlebars from "handlebars";
import { DefinitionError, messageOf } from "../errors.js";

type Render = (scope: object) => string;

const handlebars = Handlebars.create();
// `log` would write users' data to the console.
handlebars.unregisterHelper("log");

// Keyed by developers' own strings, never by what users write, so it cannot grow with traffic.
const compiled = new Map<string, Render>();

/** Whether the text is the same for every session, and so may go in the cached part of a prompt. */
export function isStatic(template: unknown): template is string {
  return typeof template === "string" && !template.includes("{{");
}

function compile(source: string): Render {
  const render = compiled.get(source) ?? handlebars.compile(source, { noEscape: true, knownHelpersOnly: true });
  compiled.set(source, render);
  return render;
}

export function render<Scope extends object>(template: string | ((scope: Scope) => string), scope: Scope): string {
  if (typeof template === "function") return String(template(scope) ?? "");
  return isStatic(template) ? template : compile(template)(scope);
}

export function checkTemplate(where: string, option: string, template: unknown): void {
  if (template === undefined || typeof template === "function" || isStatic(template)) return;
  try {
    // Handlebars compiles on first use.
    compile(template as string)({});
  } catch (cause) {
    throw new DefinitionError(where, `\`${option}\` is not a valid Handlebars template: ${messageOf(cause)}`, cause);
  }
}
