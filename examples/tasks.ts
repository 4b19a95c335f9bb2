// Two task steps that run side by side on a cheap model, and a third that needs both.
// The models are scripted, so this runs with no key.
import { Agent, defineTool } from "wayform";
import { ScriptedProvider } from "wayform/testing";

const forecast = defineTool({
  id: "forecast",
  description: "Gives the forecast for a city.",
  parameters: { type: "object", properties: { city: { type: "string" } }, required: ["city"] },
  readOnly: true,
  handler: (_, { city }) => `rain in ${city}`,
});

const fast = new ScriptedProvider(({ messages }) => {
  const last = messages.at(-1);
  if (last?.role === "tool") return { values: { weather: last.content } };
  if (last?.content.includes("forecast")) return { toolCalls: [{ name: "forecast", arguments: { city: "Oslo" } }] };
  return { values: { sight: "the Munch museum" } };
});
const smart = new ScriptedProvider([{ values: { plan: "Spend the day indoors." } }]);

const agent = new Agent({
  name: "Planner",
  provider: new ScriptedProvider([{ values: { city: "Oslo" } }]),
  models: { fast, smart: { provider: smart, effort: "high" } },
  schema: {
    type: "object",
    properties: {
      city: { type: "string" },
      weather: { type: "string" },
      sight: { type: "string" },
      plan: { type: "string" },
    },
  },
  routes: [
    {
      id: "trip",
      steps: [
        { id: "city", prompt: "Where to?", collect: ["city"] },
        {
          id: "weather",
          task: "Get the forecast for {{data.city}}.",
          requires: ["city"],
          collect: ["weather"],
          tools: [forecast],
          model: "fast",
        },
        {
          id: "sight",
          task: "Pick one thing to see in {{data.city}}.",
          requires: ["city"],
          collect: ["sight"],
          model: "fast",
        },
        {
          id: "plan",
          task: "Plan the day in one line.",
          requires: ["weather", "sight"],
          collect: ["plan"],
          model: "smart",
        },
        { id: "tell", reply: "Expect {{data.weather}}, and see {{data.sight}}. {{data.plan}}" },
      ],
    },
  ],
});

agent.addEventListener((event) => {
  if (event.type === "task_start" || event.type === "task_success") console.log(event.type, event.details.stepId);
});

const { message, usage } = await agent.chat("Plan me a day in Oslo");
console.log(`bot: ${message}\n(${usage.calls} model calls)`);
