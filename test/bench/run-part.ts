import type { Part } from "./figure.js";
import { loadCases } from "./sgd-cases.js";
import { answerParent } from "./subprocess.js";

const [name, folder = ""] = process.argv.slice(2);
const { measure }: { measure: Part } = await import(`./parts/${name}.js`);

answerParent(() => measure({ folder, cases: loadCases(folder) }));
