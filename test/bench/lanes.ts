import type { AgentOptions } from "wayform";
import type { Cue } from "./cues.js";
import { serviceAgent } from "./service-agent.js";
import { perService } from "./sgd-cases.js";
import { answerTo, instantModel } from "./stand-in.js";

/** Works through the items with `count` of them under way at once. A lane has one item at a time. */
export async function inLanes<T>(items: Iterable<T>, count: number, work: (item: T, lane: number) => Promise<void>) {
  const queue = [...items].values();
  const drain = async (lane: number) => {
    for (const item of queue) await work(item, lane);
  };
  await Promise.all(Array.from({ length: count }, (_, lane) => drain(lane)));
}

/**
 * Agents that all lanes share. A request does not say whose it is, so each lane is a user with a stand-in of its
 * own, which answers from `cues[lane]`.
 */
export function sharedAgents(lanes: number, options: Partial<AgentOptions>) {
  const cues: Cue[] = [];
  const models = Array.from({ length: lanes }, (_, lane) => [
    String(lane),
    instantModel((request) => answerTo(request, cues[lane] as Cue)),
  ]);
  const agentOf = perService((service) =>
    serviceAgent(service, { models: Object.fromEntries(models), model: ({ session }) => session.userId, ...options }),
  );
  return { cues, agentOf };
}
