// Answers side questions from documents in the middle of a form. With no model, a strong passage is said as written.
import { Agent, DocumentRetriever } from "wayform";

const guide = `# Pets
Dogs and cats are allowed, for 15 euros a night.

# Arrival
Parking is free for guests.

Check-in opens at 15:00.`;

const agent = new Agent({
  name: "Concierge",
  retriever: new DocumentRetriever([{ id: "guide", title: "Guest guide", text: guide }]),
  schema: { type: "object", properties: { guests: { type: "integer", minimum: 1, maximum: 8 } } },
  routes: [
    {
      id: "book",
      title: "Book a room",
      steps: [
        { id: "guests", prompt: "How many guests?", collect: ["guests"] },
        { id: "done", reply: "A room for {{data.guests}}." },
      ],
    },
  ],
});

console.log(`bot: ${(await agent.chat()).message}`);
for (const text of ["Do you allow dogs?", "2"]) {
  const { message, sources = [] } = await agent.chat(text);
  console.log(`you: ${text}\nbot: ${message}`);
  for (const { title, score } of sources) console.log(`     source: ${title} (${score})`);
}
