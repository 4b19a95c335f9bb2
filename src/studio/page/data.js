import { byId, empty, fill, h, tag } from "./dom.js";
import { literal } from "./format.js";
import { moment } from "./state.js";

const CHANGE_TONES = { new: "done", changed: "changed", cleared: "changed" };

function row({ name, value, previous, change, missing, refused, sensitive, codeOnly }) {
  const show = (shown) => (sensitive ? shown : literal(shown));
  return h(
    "tr",
    { class: refused ? "failed" : CHANGE_TONES[change] },
    h("th", { scope: "row" }, name),
    h(
      "td",
      {},
      previous !== undefined && [h("del", {}, show(previous)), " "],
      value === undefined ? !refused && h("span", { class: "faint" }, "—") : h("code", {}, show(value)),
      refused && h("p", { class: "refusal" }, h("del", {}, show(refused.value)), " ", refused.message),
    ),
    h(
      "td",
      {},
      refused ? tag("failed", "refused") : missing && tag("open", "missing"),
      change && tag(CHANGE_TONES[change], change),
      sensitive && tag("trait", "sensitive"),
      codeOnly && tag("trait", "code only"),
    ),
  );
}

const matters = ({ value, change, missing, refused }) => value !== undefined || change || missing || refused;

export function drawData(state) {
  const { fields, number } = moment(state);
  const shown = fields.filter(matters);
  const unset = fields.filter((field) => !matters(field)).map(({ name }) => name);
  const headings = ["Field", "Value", "State"].map((heading) => h("th", { scope: "col" }, heading));
  byId("data-label").textContent = number ? `after turn ${number}` : "";
  fill(
    byId("fields"),
    shown.length > 0
      ? h("table", {}, h("thead", { class: "unseen" }, h("tr", {}, headings)), h("tbody", {}, shown.map(row)))
      : empty("Nothing stored yet"),
    unset.length > 0 && h("p", { class: "unset" }, `Not set: ${unset.join(", ")}`),
  );
}
