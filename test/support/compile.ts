import ts from "typescript";

const ROOT = new URL("../..", import.meta.url).pathname;

/** Type-checks files with the project's own strict settings. `inMemory` holds files that are not on disk. */
export function typeErrors(paths: string[], inMemory: Record<string, string> = {}): string[] {
  const { config } = ts.readConfigFile(`${ROOT}tsconfig.json`, ts.sys.readFile);
  const options = {
    ...ts.parseJsonConfigFileContent(config, ts.sys, ROOT).options,
    noEmit: true,
    declaration: false,
    rootDir: ROOT,
  };
  const texts = new Map(Object.entries(inMemory).map(([path, text]) => [ROOT + path, text]));
  const host = ts.createCompilerHost(options);
  host.readFile = (path) => texts.get(path) ?? ts.sys.readFile(path);
  host.fileExists = (path) => texts.has(path) || ts.sys.fileExists(path);
  const names = [...paths.map((path) => ROOT + path), ...texts.keys()];
  const program = ts.createProgram(names, options, host);
  return names
    .flatMap((name) => ts.getPreEmitDiagnostics(program, program.getSourceFile(name)))
    .map((diagnostic) => ts.formatDiagnostic(diagnostic, host).trim());
}
