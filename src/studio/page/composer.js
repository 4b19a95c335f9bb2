import { byId } from "./dom.js";
import { play, state } from "./state.js";

/** Takes a turn and gives whether it went through. If not, the reason is shown by the message box. */
export async function send(move) {
  byId("send-error").textContent = "";
  try {
    await play(move);
    byId("announcer").textContent = state.turn?.trace.reply ?? "";
    return true;
  } catch (error) {
    byId("send-error").textContent = error.message;
    return false;
  }
}

/** For a button that goes away once it is pressed. On a touch screen, focus would raise the keyboard. */
export function sendAndRefocus(move) {
  byId(matchMedia("(pointer: coarse)").matches ? "transcript" : "message").focus();
  return send(move);
}

export function startComposer() {
  const box = byId("message");
  box.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    byId("composer").requestSubmit();
  });
  byId("composer").addEventListener("submit", async (event) => {
    event.preventDefault();
    const message = box.value;
    if (!message.trim() || state.pending || !state.session) return;
    box.value = "";
    if (!(await send({ message }))) box.value = [message, box.value].filter(Boolean).join("\n");
  });
}
