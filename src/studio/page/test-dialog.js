import { post } from "./api.js";
import { openDialog } from "./dialog.js";
import { button, empty, fill, h } from "./dom.js";
import { state } from "./state.js";

const TITLE = "Save as test";
const RUNNERS = { vitest: "Vitest", jest: "Jest", node: "node:test" };

function defaultName({ agent, session }) {
  return agent.outline.routes.find(({ id }) => id === session.routeId)?.title.slice(0, 100) ?? "Conversation";
}

function form(sessionId, first) {
  const name = h("input", { value: defaultName(state), required: true, maxlength: 100, autofocus: true });
  const options = Object.entries(RUNNERS).map(([value, label]) =>
    h("option", { value, selected: value === first.runner }, label),
  );
  const runner = h("select", {}, options);
  const source = h("pre", { class: "source", tabindex: 0, role: "region", "aria-label": "Test file" });
  const outcome = h("p", { role: "status" });
  const wanted = () => ({ sessionId, name: name.value, runner: runner.value });
  const fail = (error) => fill(outcome, h("span", { class: "failed" }, error.message));

  let edits = 0;
  const show = (draft) => {
    fill(source, draft.source);
    fill(outcome, "Saves to ", h("code", {}, draft.path));
  };
  const oninput = async () => {
    const edit = ++edits;
    const draft = name.value.trim() && (await post("test/draft", wanted()).catch(fail));
    if (draft && edit === edits) show(draft);
  };
  const onsubmit = (event) => {
    event.preventDefault();
    edits++;
    const saved = ({ command }) => fill(outcome, h("b", { class: "done" }, "Saved. "), "Run ", h("code", {}, command));
    post("test", wanted()).then(saved, fail);
  };
  const copy = () => navigator.clipboard.writeText(source.textContent).then(() => fill(outcome, "Copied."), fail);
  show(first);
  return h(
    "form",
    { class: "test-form", oninput, onsubmit },
    h("div", { class: "row" }, h("label", {}, "Test name", name), h("label", {}, "Runner", runner)),
    source,
    first.warnings.map((warning) => h("p", { class: "why" }, warning)),
    h(
      "footer",
      {},
      outcome,
      button({ onclick: copy }, "Copy"),
      h("button", { type: "submit", class: "primary" }, "Save file"),
    ),
  );
}

export function openTest() {
  const sessionId = state.session.id;
  post("test/draft", { sessionId, name: defaultName(state) }).then(
    (draft) => openDialog(TITLE, form(sessionId, draft)),
    (error) => openDialog(TITLE, empty("This session cannot be saved", h("p", {}, error.message))),
  );
}
