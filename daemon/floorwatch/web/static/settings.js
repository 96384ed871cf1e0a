// Each room's sensitivity, with what each step would have done.
import { el, get, live, plural, send } from "./parts.js";

const NAMES = { "-2": "Lowest", "-1": "Lower", 0: "Normal", 1: "Higher", 2: "Highest" };

function sensitivityCard(name) {
  const choices = live("div", ({ outlook, current }) => [
    el("p.soft", {}, `What each setting would have done in the last ${outlook.look_back_days} days. A lower one misses more soft falls.`),
    outlook.steps.toReversed().map(({ step, alarms, false: wrong, missed }) =>
      el("label.choice", {},
        el("input", { type: "radio", name, checked: step === current, onchange: () => send(name, { command: "sensitivity", step }) }),
        el("span", {}, NAMES[step],
          el("small", {}, `${plural(alarms, "alarm")}, ${wrong} labelled false`),
          missed > 0 && el("strong.bad", {}, `${plural(missed, "real fall")} missed`)),
      ),
    ),
  ]);
  const node = el("section.card", {}, el("h2", {}, `Sensitivity in ${name}`), choices);
  let outlook;
  get("outlook", { room: name }).then((data) => (outlook = data), (error) => node.append(el("p.bad", {}, error.message)));
  node.show = (room) => outlook && choices.show({ outlook, current: room.sensitivity });
  return node;
}

export function settingsScreen({ rooms, keep_clips_days, version }) {
  const cards = rooms.map((room) => sensitivityCard(room.state.room));
  const name = el("input", { type: "text", maxLength: 60, value: localStorage.getItem("name") ?? "", oninput: () => localStorage.setItem("name", name.value) });
  const about = el("section.card", {},
    el("h2", {}, "You and this box"),
    el("label", {}, "Your name, for the history", name),
    el("p", {}, keep_clips_days
      ? `The sound of each alarm and near miss, under two seconds, is kept for ${plural(keep_clips_days, "day")}. To keep none, set keep_days = 0 under [clips] in the config.`
      : "No sound of alarms or near misses is kept, so labels cannot teach the room."),
    el("p.soft", {}, `floorwatch ${version}`),
  );
  return { nodes: [el("div.cards", {}, cards, about)], show: ({ rooms }) => rooms.forEach((room, index) => cards[index].show(room)) };
}
