import { byId } from "./dom.js";

const KEY = "wayform-theme";
const systemDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = () => (systemDark.matches ? "dark" : "light");
const theme = () => localStorage.getItem(KEY) ?? systemTheme();

function apply() {
  document.documentElement.style.colorScheme = theme();
  byId("theme").setAttribute("aria-pressed", theme() === "dark");
}

/** Follows the system, until the button chooses the other theme. */
export function startTheme() {
  byId("theme").addEventListener("click", () => {
    const other = theme() === "dark" ? "light" : "dark";
    if (other === systemTheme()) localStorage.removeItem(KEY);
    else localStorage.setItem(KEY, other);
    apply();
  });
  systemDark.addEventListener("change", apply);
  apply();
}
