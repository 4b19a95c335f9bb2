import { type Heat, type Move, runLap, type Side } from "./contest.js";
import type { Cue } from "./cues.js";
import { serviceAgent } from "./service-agent.js";
import { loadCases, perService } from "./sgd-cases.js";
import { answerTo, instantModel } from "./stand-in.js";
import { answerParent } from "./subprocess.js";

const [side, folder] = process.argv.slice(2) as [Side, string];

function wayform() {
  let current: Cue;
  const provider = instantModel((request) => answerTo(request, current));
  const agentOf = perService((service) => serviceAgent(service, { provider }));
  return ({ sessionId, cue }: Move) => {
    current = cue;
    return agentOf(cue.dialogue.service).respond({ sessionId, message: cue.utterance });
  };
}

async function langGraph() {
  const { MemorySaver } = await import("@langchain/langgraph");
  const { langGraphBot } = await import("./baselines/langgraph-bot.js");
  const bot = langGraphBot(new MemorySaver(), { lean: side === "lean-langgraph" });
  return ({ sessionId, cue }: Move) => bot(sessionId, cue.utterance, cue);
}

const cases = loadCases(folder);
const say = side === "wayform" ? wayform() : await langGraph();
answerParent((heat: Heat) => runLap(cases, heat, 1, say));
