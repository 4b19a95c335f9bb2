import { join } from "node:path";
import { expect, it } from "vitest";
import { Agent } from "wayform";
import { loadAgent, loadAgentExport } from "../../src/agent-file/load-agent.js";
import { agentFile, scratch, writeFiles } from "./run-cli.js";

const IMPORT = 'import { Agent } from "wayform";';
const REQUIRE = 'const { Agent } = require("wayform");';

it.each([
  ["a.ts", `${IMPORT} const name: string = await Promise.resolve("A"); export default new Agent({ name });`, "default"],
  ["a.js", `${IMPORT} export const agent = new Agent({ name: "A" });`, "agent"],
  ["a.mjs", `\ufeff${IMPORT}\r\nexport default new Agent({ name: "A" });\r\n`, "default"],
  ["a.cjs", `${REQUIRE} module.exports = new Agent({ name: "A" });`, "default"],
  ["b.js", `${REQUIRE} exports.agent = new Agent({ name: "A" });`, "agent"],
  ["my bot #1.ts", `// A comment\n${IMPORT} export default new Agent({ name: "A" });`, "default"],
])("loads %s with the running copy of the package", async (name, source, exportName) => {
  const loaded = await loadAgentExport(join(scratch({ [name]: source }), name));
  expect(loaded.agent).toBeInstanceOf(Agent);
  expect([loaded.agent.name, loaded.exportName]).toEqual(["A", exportName]);
});

it.each(["ts", "js", "mjs", "cjs"])("sees changes to a .%s file and to what it imports", async (extension) => {
  const files = (own, deep) => {
    const exporting = extension === "cjs" ? "module.exports =" : "export default";
    const load = (path) =>
      extension === "cjs" ? `const part = require("${path}.cjs");` : `import part from "${path}.${extension}";`;
    return {
      "package.json": '{ "type": "module" }',
      [`a.${extension}`]: `${extension === "cjs" ? REQUIRE : IMPORT} ${load("./parts/b")} ${exporting} new Agent({ name: "${own}" + part.text });`,
      [`parts/b.${extension}`]: `${load("./c")} ${exporting} { text: part.text };`,
      [`parts/c.${extension}`]: `${exporting} { text: "${deep}" };`,
    };
  };
  const folder = scratch(files("A", "1"));
  expect((await loadAgent(join(folder, `a.${extension}`))).name).toBe("A1");
  writeFiles(folder, files("B", "2"));
  expect((await loadAgent(join(folder, `a.${extension}`))).name).toBe("B2");
});

it("loads packages, JSON, circular imports and a .ts file by its .js name, each once", async () => {
  const folder = scratch({
    "node_modules/old/index.js": 'module.exports = () => "old";',
    "data.json": '{ "text": "json" }',
    "shared.ts": 'import "./b.js";\nexport const list: string[] = [];',
    "b.ts": 'import { list } from "./shared.js";\nexport const add = (text: string) => list.push(text);',
    "a.ts": `${IMPORT}\nimport old from "old";\nimport data from "./data.json";\nimport { add } from "./b";\nimport { list } from "./shared.js";
      add(old()); add(data.text); add(import.meta.url.slice(-4)); export default new Agent({ name: list.join() });`,
  });
  expect((await loadAgent(join(folder, "a.ts"))).name).toBe("old,json,a.ts");
});

it.each([
  ["missing.ts", /Cannot read .*missing.ts: there is no such file/],
  ["folder", /it is a folder/],
  ["notes.txt", /ends in one of .ts/],
  ["none.ts", /exports no agent.*export default/],
  ["empty.js", /exports no agent/],
  ["syntax.ts", /Cannot load .*syntax.ts:2:/s],
  ["throws.ts", /nothing is not defined\n {2}at .*throws.ts:3$/],
  ["import.ts", /Cannot find module '.\/gone.js'/],
  ["wrong.ts", /Cannot load .*wrong.ts: Route "r", step "s": unknown target "nowhere"/],
])("says what is wrong with %s", async (name, message) => {
  const folder = scratch({
    "folder/a.ts": "",
    "notes.txt": "",
    "none.ts": "export default { name: 'A' };",
    "empty.js": "",
    "syntax.ts": "const a = 1;\nexport default (;",
    "throws.ts": 'import "wayform";\ninterface Unused {}\nnothing();',
    "import.ts": 'import "./gone.js";',
    "wrong.ts": agentFile('routes: [{ id: "r", steps: [{ id: "s", next: "nowhere" }] }]'),
  });
  await expect(loadAgent(join(folder, name))).rejects.toThrow(message);
});
