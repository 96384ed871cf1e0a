// Each room at a glance.
import { button, clock, el, live, meter, send, sentence, when } from "./parts.js";

function headline({ state, health }) {
  if (state.fall) return ["bad", "Fall"];
  if (!health.ok) return ["bad", "Cannot hear"];
  if (state.window) return ["warn", state.window.kind === "pause" ? "Paused" : "Being set up"];
  return state.alarms.length ? ["warn", "Test alarm"] : ["good", "Listening"];
}

function roomCard(name) {
  const level = meter();
  const head = live("div.head", ([tone, words]) => [el("h2", {}, name), el(`strong.${tone}`, {}, words)]);
  const findings = live("div", ({ problems, notices, window }) => [
    window && el("p.warn", {}, `Until ${clock(window.until)}, falls here go out as tests.`),
    problems.map((problem) => el("p.bad", {}, sentence(problem.message))),
    notices.map((notice) => el("p.warn", {}, sentence(notice.message))),
  ]);
  const actions = live("div.row", (open) => [
    open
      ? button("Resume", () => send(name, { command: "resume", discard: true }), ".main")
      : button("Pause for an hour", () => send(name, { command: "pause", minutes: 60 })),
    button("Test alarm", () => send(name, { command: "test" })),
  ]);
  const node = el("section.card", {}, head, findings, level, actions);
  node.show = (room) => {
    head.show(headline(room));
    findings.show({ problems: room.health.problems, notices: room.health.notices, window: room.state.window });
    level.show(room);
    actions.show(Boolean(room.state.window));
  };
  return node;
}

export function roomsScreen(status) {
  const names = status.rooms.map((room) => room.state.room);
  const cards = names.map(roomCard);
  const flat = live("section.card", ({ broker, activity }) => [
    el("h2", {}, "The whole flat"),
    broker
      ? el("p.good", {}, "Alarms are reaching the broker.")
      : el("p.bad", {}, broker === null ? "No broker is set up: alarms show only here and in the log." : "Alarms cannot be delivered now. They go out when the broker is back."),
    activity.inactive && el("p.bad", {}, "Nobody has moved for a long time. Check on them."),
    el("p", {}, activity.last_movement ? `Last movement: ${when(activity.last_movement)}.` : "No movement has been heard yet."),
    activity.away && el("p.warn", {}, "Away: long inactivity is not reported. Falls still are."),
    el("div.row", {}, button(activity.away ? "Home again" : "Going away", () => send(names[0], { command: "away", on: !activity.away }))),
  ]);
  return {
    nodes: [el("div.cards", {}, cards, flat)],
    show({ rooms, broker, activity }) {
      rooms.forEach((room, index) => cards[index].show(room));
      flat.show({ broker, activity });
    },
  };
}
