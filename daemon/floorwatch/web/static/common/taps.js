// Makes a tap do what was meant. A control that has just appeared, moved, changed its words or been pressed takes no
// tap for a moment, because that tap was aimed at what was there before.
import { options } from "./vendor/preact.js";

const SETTLE_MS = 700;
const MOVED_PX = 10;
const CONTROLS = "button, input[type=radio], input[type=checkbox]";
const holds = new WeakMap();

/** Keeps a control from taking taps until it has settled and `work` is done. */
export async function hold(control, work) {
  holds.set(control, (holds.get(control) ?? 0) + 1);
  control.setAttribute("aria-disabled", "true");
  await Promise.allSettled([work, new Promise((done) => setTimeout(done, SETTLE_MS))]);
  holds.set(control, holds.get(control) - 1);
  if (!holds.get(control)) control.removeAttribute("aria-disabled");
}

function survey() {
  const describe = (control) => [control, { place: control.getBoundingClientRect(), words: control.textContent }];
  return new Map([...document.querySelectorAll(CONTROLS)].map(describe));
}

function drawCarefully(draw) {
  const [before, focused] = [survey(), document.activeElement];
  const surroundings = [];
  for (let node = focused; node; node = node.parentElement) if (node.matches("[tabindex='-1']")) surroundings.push(node);
  draw();
  for (const [control, { place, words }] of survey()) {
    const was = before.get(control);
    if (was?.words !== words || Math.hypot(place.x - was.place.x, place.y - was.place.y) > MOVED_PX) hold(control);
  }
  // The keyboard stays where it was, and never lands on another button.
  if (!focused?.isConnected) surroundings.find((node) => node.isConnected)?.focus({ preventScroll: true });
}

options.debounceRendering = (draw) => queueMicrotask(() => drawCarefully(draw));

function ignoreIfHeld(event) {
  if (!event.target.closest?.("[aria-disabled=true]")) return;
  event.preventDefault();
  event.stopPropagation();
}

addEventListener("click", ignoreIfHeld, { capture: true });
addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());
