// Polls the box, keeps open alarms on top of every screen, and switches screens.
import { HEARD, button, el, get, live, plural, send, when } from "./parts.js";
import { historyScreen } from "./history.js";
import { roomsScreen } from "./rooms.js";
import { settingsScreen } from "./settings.js";
import { setupScreen } from "./setup.js";

const SCREENS = { "#rooms": roomsScreen, "#history": historyScreen, "#setup": setupScreen, "#settings": settingsScreen };
const POLL_MS = 400;
const HIDDEN_POLL_MS = 5000;
let screen, status, timer, shownRooms;
let seen = new Set();

const banner = live("div", (alarms) =>
  alarms.map((alarm) =>
    el(alarm.test ? "section.alarm.test" : "section.alarm", {},
      el("h2", {}, alarm.test ? `Test alarm in ${alarm.room}` : `Fall in ${alarm.room}`),
      el("p", {}, `${when(alarm.time)}. ${HEARD[alarm.after] ?? "Listening for what follows."}`),
      el("div.row", {},
        button("Acknowledge", () => send(alarm.room, { command: "ack", id: alarm.id })),
        !alarm.test && button("False alarm", () => send(alarm.room, { command: "label", label: "false", id: alarm.id })),
      ),
    ),
  ),
);
document.getElementById("alarms").append(banner);

function open() {
  const name = Object.hasOwn(SCREENS, location.hash) ? location.hash : "#rooms";
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === name ? "page" : null;
  if (!status) return;
  screen = SCREENS[name](status);
  document.getElementById("screen").replaceChildren(...screen.nodes);
  screen.show(status);
}

function show() {
  const alarms = status.rooms.flatMap((room) => room.state.alarms).sort((a, b) => a.test - b.test);
  const falls = alarms.filter((alarm) => !alarm.test);
  banner.show(alarms);
  if (falls.some((alarm) => !seen.has(alarm.id))) scrollTo(0, 0);
  seen = new Set(falls.map((alarm) => alarm.id));
  document.title = falls.length ? `${plural(falls.length, "FALL")} in ${status.node}` : `floorwatch ${status.node}`;
  document.getElementById("node").textContent = status.node;
  const rooms = JSON.stringify(status.rooms.map((room) => room.state.room));
  if (rooms === shownRooms) screen.show(status);
  else open();
  shownRooms = rooms;
}

async function poll() {
  let fresh;
  try {
    fresh = await get("status", {}, { signal: AbortSignal.timeout(4000) });
  } catch {
    document.title = "No contact with floorwatch";
  }
  document.getElementById("offline").hidden = Boolean(fresh);
  clearTimeout(timer);
  timer = setTimeout(poll, document.hidden ? HIDDEN_POLL_MS : POLL_MS);
  if (fresh) {
    status = fresh;
    show();
  }
}

addEventListener("hashchange", open);
addEventListener("commanded", poll);
document.addEventListener("visibilitychange", poll);
open();
poll();
