// What every screen uses. Strings only ever become text nodes, so names and notes stay text.

export function el(tag, properties, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = Object.assign(document.createElement(name), properties);
  node.classList.add(...classes);
  node.append(...children.flat().filter(Boolean));
  return node;
}

// A container that redraws only when its data changes, so that focus and typing survive the polling.
export function live(tag, draw) {
  const node = el(tag, {});
  let drawn;
  node.show = (data) => {
    const key = JSON.stringify(data);
    if (key === drawn) return;
    drawn = key;
    const controls = () => [...node.querySelectorAll("button, input, summary")];
    const focused = document.activeElement;
    const place = controls().indexOf(focused);
    node.replaceChildren(...[draw(data)].flat(2).filter(Boolean));
    if (place < 0) return;
    // Not onto another alarm's button, where a second key press would clear it unseen.
    const successor = node.closest("#alarms") ? document.querySelector("main") : controls()[place];
    (focused.isConnected ? focused : successor)?.focus();
  };
  return node;
}

let toastTimer;
export function toast(words) {
  const node = document.getElementById("toast");
  node.textContent = words;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (node.textContent = ""), 4000 + 60 * words.length);
}

export async function request(path, query = {}, options = {}) {
  const url = `${location.origin}/api/${path}?${new URLSearchParams(query)}`;
  const response = await fetch(url, { signal: AbortSignal.timeout(20000), ...options });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export const get = async (...what) => (await request(...what)).json();

export async function send(room, command) {
  const body = JSON.stringify({ by: localStorage.getItem("name") || undefined, ...command });
  try {
    toast((await get("command", { room }, { method: "POST", headers: { "Content-Type": "application/json" }, body })).words);
  } catch (error) {
    toast(`That did not work: ${error.message}`);
  }
  dispatchEvent(new Event("commanded"));
}

export const button = (words, onclick, kind = "") => el(`button${kind}`, { type: "button", onclick }, words);
export const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
export const clock = (time) => new Date(time).toLocaleTimeString([], { timeStyle: "short" });
export const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const sentence = (words) => words[0].toUpperCase() + words.slice(1) + ".";

export const HEARD = {
  still: "Nothing has been heard since.",
  sound: "Some sound has been heard since.",
  footsteps: "Footsteps have been heard since. They may be someone else's.",
};

export function meter() {
  const [level, mark] = [el("div.level", {}), el("div.mark", {})];
  const bar = el("div.meter", { role: "meter", ariaLabel: "Sound level", ariaValueMin: -100, ariaValueMax: 0 }, level, mark);
  const [reading, advice] = [el("p.soft", {}), el("p", {})];
  const node = el("div", {}, bar, reading, advice);
  const share = (db) => `${Math.min(100, Math.max(0, 100 + db))}%`;
  node.show = (room) => {
    const { level_db = -100, threshold_db = -100 } = room.meter ?? {};
    level.style.width = share(level_db);
    mark.style.left = share(threshold_db);
    bar.ariaValueNow = Math.max(-100, Math.round(level_db));
    reading.textContent = room.meter && level_db > -120 ? `${Math.round(level_db)} dB. Impacts count from the mark, ${Math.round(threshold_db)} dB.` : "";
    advice.textContent = room.advice;
    advice.className = room.gain_ok ? "soft" : "warn";
  };
  return node;
}
