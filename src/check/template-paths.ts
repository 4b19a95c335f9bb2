import Handlebars from "handlebars";

/** Stands in a path for any item of what `#each` goes through. */
export const EACH = "[]";

/** A path from the template's root, or nothing where the template alone does not tell. */
type Place = readonly string[] | undefined;

interface Frame {
  /** What `this`, `..`, `../..` and so on stand for. */
  contexts: readonly Place[];
  /** The names that `as |name|` has bound. */
  names: ReadonlyMap<string, Place>;
}

/** Every value that a Handlebars template reads, with `#each`, `#with`, `../` and `@root` worked out. */
export function templatePaths(source: string): { written: string; path: readonly string[] }[] {
  const found: { written: string; path: readonly string[] }[] = [];

  function read(node: hbs.AST.Node | undefined, frame: Frame): Place {
    if (node?.type === "SubExpression") return void readCall(node as hbs.AST.SubExpression, frame);
    if (node?.type !== "PathExpression") return undefined;
    const path = locate(node as hbs.AST.PathExpression, frame);
    if (path) found.push({ written: (node as hbs.AST.PathExpression).original, path });
    return path;
  }

  /** Reads a helper's arguments or, where there are none, the value itself. Gives the first. */
  function readCall({ path, params, hash }: Pick<hbs.AST.MustacheStatement, "path" | "params" | "hash">, frame: Frame) {
    for (const pair of hash?.pairs ?? []) read(pair.value, frame);
    return (params.length > 0 ? params : [path]).map((node) => read(node, frame))[0];
  }

  function visit(program: hbs.AST.Program | undefined, frame: Frame): void {
    for (const statement of program?.body ?? []) {
      if (statement.type === "MustacheStatement") readCall(statement as hbs.AST.MustacheStatement, frame);
      if (statement.type !== "BlockStatement") continue;
      const block = statement as hbs.AST.BlockStatement;
      visit(block.program, enter(block, readCall(block, frame), frame));
      visit(block.inverse, frame);
    }
  }

  visit(Handlebars.parse(source), { contexts: [[]], names: new Map() });
  return found;
}

function locate(expression: hbs.AST.PathExpression, { contexts, names }: Frame): Place {
  const [head = "", ...rest] = expression.parts;
  if (expression.data) return head === "root" ? rest : undefined;
  const isBound = names.has(head) && !/^(\.|this\b)/.test(expression.original);
  const base = isBound ? names.get(head) : contexts[expression.depth];
  return base && [...base, ...(isBound ? rest : expression.parts)];
}

function enter(block: hbs.AST.BlockStatement, subject: Place, frame: Frame): Frame {
  const helper = block.path.original;
  if (helper === "if" || helper === "unless") return frame;
  const context = helper === "with" ? subject : helper === "each" ? subject && [...subject, EACH] : undefined;
  const bound = (block.program?.blockParams ?? []).map((name, index) => [name, index ? undefined : context] as const);
  // What a section such as `{{#data.vip}}` does to the context depends on the value.
  const outer = helper === "with" || helper === "each" ? frame.contexts : [];
  return { contexts: [context, ...outer], names: new Map([...frame.names, ...bound]) };
}
