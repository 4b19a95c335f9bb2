import { loadAgent } from "../agent-file/load-agent.js";
import { toMermaid } from "../check/index.js";
import { checkKnown } from "../definition/checks.js";
import type { Flags } from "./commands.js";
import { out } from "./output.js";

export async function run(file: string, { route }: Flags<"graph">): Promise<number> {
  const routes = (await loadAgent(file)).getRoutes();
  const ids = routes.map(({ id }) => id);
  if (route) checkKnown("--route", "route", route, ids, "Leave the option out");
  out.line(toMermaid(routes.filter(({ id }) => id === (route ?? id))));
  return 0;
}
