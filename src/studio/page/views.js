import { byId } from "./dom.js";

/** Chooses the panel for a screen that is too narrow for all four. */
export function showView(view) {
  document.body.dataset.view = view;
  if (view === "trace") widen(false);
  for (const tab of byId("views").children) tab.setAttribute("aria-pressed", tab.value === view);
  // Focus must not be left in a panel that has just been hidden.
  if (!document.activeElement.checkVisibility()) byId("views").querySelector('[aria-pressed="true"]').focus();
}

function widen(isWide) {
  document.body.classList.toggle("wide-route", isWide);
  byId("widen").setAttribute("aria-pressed", isWide);
}

export function startViews() {
  byId("widen").addEventListener("click", () => widen(!document.body.classList.contains("wide-route")));
  for (const tab of byId("views").children) tab.addEventListener("click", () => showView(tab.value));
}
