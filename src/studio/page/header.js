import { byId, fill, h } from "./dom.js";
import { count, shortId, words } from "./format.js";
import { toast } from "./toast.js";

let shownRevision;

export function drawHeader({ agent: { file, outline, revision }, session }) {
  byId("agent-file").textContent = file;
  for (const id of ["open-findings", "open-sessions", "open-test", "message"]) byId(id).disabled = !session;
  if (!outline) return;
  document.title = `${outline.name} · Wayform studio`;
  byId("agent-name").textContent = outline.name;
  const model = outline.models.join(", ") || "rules, no model";
  Object.assign(byId("agent-model"), { hidden: false, textContent: model, title: outline.reader });
  const found = outline.findings.length;
  byId("open-findings").classList.toggle("warns", found > 0);
  byId("open-findings").lastElementChild.textContent = found > 0 ? count(found, "finding") : "Checks pass";
  byId("session-label").textContent = session ? `${shortId(session.id)} · ${words(session.status ?? "new")}` : "";
  if (shownRevision && revision !== shownRevision) toast(`Reloaded ${file}`);
  shownRevision = revision;
}

export function drawProblem({ agent: { file, outline, error }, problem }) {
  const meanwhile = outline ? "The last version that loaded is still in use." : "Fix it and save.";
  fill(
    byId("problem"),
    problem && h("strong", {}, problem),
    error && [h("p", {}, h("strong", {}, `${file} does not load. `), meanwhile), h("pre", {}, error)],
  );
}
