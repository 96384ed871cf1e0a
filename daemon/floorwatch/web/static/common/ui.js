// What every screen is built from. Strings only ever become text nodes, so names and notes stay text.
import { hold } from "./taps.js";
import { useEffect, useState } from "./vendor/hooks.js";
import htm from "./vendor/htm.js";
import { h } from "./vendor/preact.js";

export { useEffect, useErrorBoundary, useLayoutEffect, useRef, useState } from "./vendor/hooks.js";
export { render } from "./vendor/preact.js";
export const html = htm.bind(h);

/** A value that any code may set. `use()` reads it in a component, which is then redrawn when it changes. */
export function shared(value) {
  const readers = new Set();
  return {
    get: () => value,
    set(fresh) {
      value = fresh;
      for (const redraw of readers) redraw({});
    },
    use() {
      const [[, redraw], drawn] = [useState(), value];
      useEffect(() => {
        readers.add(redraw);
        if (value !== drawn) redraw({});
        return () => readers.delete(redraw);
      }, []);
      return value;
    },
  };
}

/** A browser may refuse all storage, and the page must work even so. */
export function stored(key, value, area = "localStorage") {
  try {
    if (value === undefined) return window[area].getItem(key) ?? "";
    if (value) window[area].setItem(key, value);
    else window[area].removeItem(key);
  } catch {}
  return value ?? "";
}

/** Like `useState` for text that is being typed, which outlasts a reload. */
export function useDraft(key) {
  const [text, setText] = useState(() => stored(key, undefined, "sessionStorage"));
  return [text, (fresh) => setText(stored(key, fresh, "sessionStorage"))];
}

/** `onClick` may be async. The button takes no second tap until it is done. */
export function Button({ onClick, kind = "", icon, children, ...more }) {
  const press = (event) => hold(event.currentTarget, onClick(event));
  return html`<button type="button" class=${kind} onClick=${press} ...${more}>${icon && html`<${Icon} name=${icon} />`}${children}</button>`;
}

export function Field({ label, value, onInput, ...more }) {
  return html`<label class="field">
    <span>${label}</span>
    <input type="text" dir="auto" value=${value} onInput=${(event) => onInput(event.target.value)} ...${more} />
  </label>`;
}

/** Keeps a name in a right-to-left script from reordering the sentence around it. */
export const name = (text) => html`<bdi>${text}</bdi>`;

const ICONS = {
  good: "M5 13l4.5 4.5L19 7",
  warn: "M12 4L2.5 20h19zM12 10v4.5M12 17.2v.3",
  bad: "M12 3a9 9 0 100 18 9 9 0 000-18zM12 7.5V13M12 16.2v.3",
  unknown: "M12 3a9 9 0 100 18 9 9 0 000-18zM9.5 9.5a2.5 2.5 0 114 2c-1 .7-1.5 1-1.5 2M12 16.7v.3",
  bell: "M6 17v-6a6 6 0 0112 0v6l1.5 1.5h-15zM10.5 21h3",
  sound: "M4 9.5v5h3.5L12 19V5L7.5 9.5zM15.5 9a4 4 0 010 6M18 6.5a8 8 0 010 11",
  mute: "M4 9.5v5h3.5L12 19V5L7.5 9.5zM16 9.5l5 5M21 9.5l-5 5",
  play: "M8 5.5v13l10.5-6.5z",
  stop: "M7 7h10v10H7z",
  rooms: "M3.5 11.5L12 4l8.5 7.5M6 10v10h12V10M10 20v-5h4v5",
  history: "M12 3a9 9 0 100 18 9 9 0 000-18zM12 7v5l3.5 2",
  setup: "M3.5 6.5L5 8l3-3M3.5 16.5L5 18l3-3M12 7h8.5M12 17h8.5",
  settings: "M4 7h9M17 7h3M4 17h3M11 17h9M15 5a2 2 0 100 4 2 2 0 000-4zM9 15a2 2 0 100 4 2 2 0 000-4z",
};

export function Icon({ name }) {
  return html`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=${ICONS[name]} /></svg>`;
}

/** A line with a sign as well as a colour. `tone` is good, warn, bad or unknown. */
export function Line({ tone, as = "div", children, ...more }) {
  return html`<${as} class="line ${tone}" ...${more}><${Icon} name=${tone} /><div>${children}</div><//>`;
}

const toasted = shared(null);
let toastTimer;

export function toast(words, tone = "good") {
  toasted.set({ words, tone });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => toasted.set(null), (tone === "bad" ? 10000 : 3000) + 60 * words.length);
}

addEventListener("hashchange", () => toasted.set(null));

/** A tap on it puts it away, and reaches nothing that it hides. */
export function Toast() {
  const shown = toasted.use();
  return html`<div class="toast" role="status" onClick=${() => toasted.set(null)}>${shown && html`<${Line} tone=${shown.tone}>${shown.words}<//>`}</div>`;
}
