// Made up and model-labelled, in the format of the Schema-Guided Dialogue data set. None of it comes from that set.
import type { Action, Dialogue, Service } from "./sgd-cases.js";

const slot = (name: string, description: string, choices: string[] = []) => ({
  name,
  description,
  is_categorical: choices.length > 0,
  possible_values: choices,
});

const intent = (name: string, description: string, required: string[], optional: string[] = []) => ({
  name,
  description,
  is_transactional: name.startsWith("Book"),
  required_slots: required,
  optional_slots: Object.fromEntries(optional.map((each) => [each, "dontcare"])),
});

export const SERVICES: Service[] = [
  {
    service_name: "Ferries_1",
    description: "Ferries to the islands",
    slots: [
      slot("port", "Port to sail from"),
      slot("sailing_date", "Day of the crossing"),
      slot("passengers", "Number of people", ["1", "2", "3"]),
      slot("has_bicycle", "Whether a bicycle comes along", ["True", "False"]),
      slot("deck", "Deck to sit on", ["upper", "lower"]),
    ],
    intents: [
      intent("BookFerry", "Book a crossing", ["port", "sailing_date", "passengers"], ["has_bicycle", "deck"]),
      intent("FindFerry", "Find a crossing", ["port"], ["deck"]),
      intent("ListPorts", "List the ports", []),
    ],
  },
];

const act = (name: string, slot = "", ...values: string[]): Action => ({
  act: name,
  slot,
  values,
  canonical_values: values,
});

const user = (active_intent: string, utterance: string, ...actions: Action[]) => ({
  speaker: "USER",
  utterance,
  frames: [{ service: "Ferries_1", actions, state: { active_intent } }],
});

const system = (utterance: string, method?: string) => ({
  speaker: "SYSTEM",
  utterance,
  frames: [{ service: "Ferries_1", actions: [], ...(method && { service_call: { method } }) }],
});

const opens = act("INFORM_INTENT");
const inform = (slot: string, value: string) => act("INFORM", slot, value);

export const DIALOGUES: Dialogue[] = [
  {
    dialogue_id: "booking",
    turns: [
      user("BookFerry", "I need a ferry for two.", opens, inform("passengers", "2")),
      system("From where, and when?"),
      user("BookFerry", "From Oban on Tuesday.", inform("port", "Oban"), inform("sailing_date", "2019-03-05")),
      system("Two from Oban on March 5th?"),
      user(
        "BookFerry",
        "No, three and a bike.",
        act("NEGATE"),
        inform("passengers", "3"),
        inform("has_bicycle", "True"),
      ),
      system("Three and a bicycle?"),
      user("BookFerry", "Right. How long does it take?", act("AFFIRM"), act("REQUEST", "duration")),
      system("Booked. It takes an hour.", "BookFerry"),
      user("FindFerry", "Now find me one back from Tiree.", opens, inform("port", "Tiree")),
    ],
  },
  {
    dialogue_id: "no required slot",
    turns: [user("ListPorts", "Where do you sail?", opens), system("Oban and Mallaig.", "ListPorts")],
  },
  {
    dialogue_id: "search",
    turns: [
      user("FindFerry", "Find me a ferry with an upper deck.", opens, inform("deck", "upper")),
      system("From where?"),
      user("FindFerry", "Mallaig, and any deck will do.", inform("port", "Mallaig"), inform("deck", "dontcare")),
      system("There is one at nine.", "FindFerry"),
    ],
  },
  {
    dialogue_id: "two intents",
    turns: [
      user("BookFerry", "Book me a ferry.", opens),
      system("From where?"),
      user("FindFerry", "Just show me those from Oban.", opens, inform("port", "Oban")),
      system("There is one at ten.", "FindFerry"),
    ],
  },
  { dialogue_id: "no service call", turns: [user("FindFerry", "Find me a ferry.", opens), system("From where?")] },
];
