import { byId } from "./dom.js";

/** Chooses the panel for a screen that is too narrow for all four. */
export function showView(view) {
  document.body.dataset.view = view;
  for (const tab of byId("views").children) tab.setAttribute("aria-pressed", tab.value === view);
}

export function startViews() {
  for (const tab of byId("views").children) tab.addEventListener("click", () => showView(tab.value));
}
