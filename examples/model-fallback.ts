// A form that survives two outages: a backup model takes over from the first, and then rules from both.
// The models are scripted, so this runs with no key. In an app they would be, say,
// new OpenAIProvider({ model }) and new AnthropicProvider({ model }).
import { Agent, FallbackProvider, ProviderError } from "wayform";
import { ScriptedProvider } from "wayform/testing";

const outage = new ProviderError("server", "Overloaded.");
const primary = new ScriptedProvider([outage, outage], { model: "primary" });
const backup = new ScriptedProvider(
  [{ values: { hotel: "Plaza" }, message: "The Plaza it is. How many guests?" }, outage],
  { model: "backup" },
);

const agent = new Agent({
  name: "Concierge",
  models: { fast: { provider: new FallbackProvider([primary, backup]), effort: "low" } },
  model: "fast",
  fallbackToRules: true,
  prices: { primary: { input: 1, output: 4 }, backup: { input: 3, output: 15 } },
  schema: {
    type: "object",
    properties: {
      hotel: { type: "string", enum: ["Grand", "Plaza"] },
      guests: { type: "integer", minimum: 1, maximum: 8 },
    },
  },
  routes: [
    {
      id: "book",
      title: "Book a room",
      steps: [
        { id: "hotel", prompt: "Which hotel?", collect: ["hotel"] },
        { id: "guests", prompt: "How many guests?", collect: ["guests"] },
        { id: "done", reply: "Noted: {{data.hotel}}, {{data.guests}} guests." },
      ],
    },
  ],
});

for (const message of ["I'd like a room at the Plaza", "Let me think, I suppose 2 guests would be right"]) {
  console.log(`you: ${message}`);
  for await (const chunk of agent.respondStream({ sessionId: "demo", message })) {
    if (!chunk.done) continue;
    const source = chunk.error ? "rules" : chunk.metadata.model;
    console.log(`bot: ${chunk.message}\n     (answered by ${source}, cost $${chunk.usage.cost?.toFixed(4)})`);
  }
}
