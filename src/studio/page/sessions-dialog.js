import { get } from "./api.js";
import { closeDialog, openDialog } from "./dialog.js";
import { empty, fill, h, tag } from "./dom.js";
import { shortId, words } from "./format.js";
import { addressOf, report, state } from "./state.js";

const TONES = { active: "done", handoff: "open", awaiting_approval: "open" };
const dateFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

function entry({ id, userId, status, route, step, updatedAt, opening }) {
  const about = [
    opening && shortId(id),
    route && `${route}, at ${step}`,
    userId && `user ${userId}`,
    dateFormat.format(new Date(updatedAt)),
  ].filter(Boolean);
  return h(
    "li",
    {},
    h(
      "a",
      { href: addressOf(id), "aria-current": String(id === state.session.id), onclick: closeDialog },
      h("span", {}, h("strong", {}, opening || shortId(id)), h("small", {}, about.join(" · "))),
      tag(TONES[status] ?? "", words(status)),
    ),
  );
}

export async function openSessions() {
  const sessions = await get("sessions").catch(report);
  if (!sessions) return;
  const list = h("div", { class: "sessions" });
  const draw = (query) => {
    const wanted = query.trim().toLowerCase();
    const found = sessions.filter((session) => Object.values(session).join(" ").toLowerCase().includes(wanted));
    // A large store is not listed whole, so an id may exist that is not here.
    const byExactId = h("a", { href: addressOf(query.trim()), onclick: closeDialog }, `Open the id "${query.trim()}"`);
    const isUnlisted = wanted && !found.some(({ id }) => id === query.trim());
    if (found.length > 0) fill(list, h("ul", {}, found.map(entry)), ...(isUnlisted ? [byExactId] : []));
    else fill(list, wanted ? empty("No listed session matches", byExactId) : empty("No sessions are stored yet"));
  };
  const label = "Filter by first message, id, user, route or status";
  const oninput = (event) => draw(event.target.value);
  draw("");
  openDialog(
    "Stored sessions",
    h("input", { type: "search", "aria-label": label, placeholder: label, autofocus: true, oninput }),
    list,
  );
}
