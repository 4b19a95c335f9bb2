import { button, byId, fill, h } from "./dom.js";
import { icon } from "./icons.js";

const dialog = byId("dialog");

export const closeDialog = () => dialog.close();

export function openDialog(title, ...content) {
  const close = button({ class: "quiet", "aria-label": "Close", onclick: closeDialog }, icon("failed"));
  fill(dialog, h("header", {}, h("h2", { id: "dialog-title" }, title), close), content);
  dialog.showModal();
}
