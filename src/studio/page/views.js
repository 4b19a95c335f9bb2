import { byId } from "./dom.js";

/** Chooses the panel for a screen that is too narrow for all four. */
export function showView(view) {
  document.body.dataset.view = view;
  for (const tab of byId("views").children) tab.setAttribute("aria-pressed", tab.value === view);
  // Focus must not be left in a panel that has just been hidden.
  if (!document.activeElement.checkVisibility()) byId("views").querySelector('[aria-pressed="true"]').focus();
}

export function startViews() {
  for (const tab of byId("views").children) tab.addEventListener("click", () => showView(tab.value));
}
