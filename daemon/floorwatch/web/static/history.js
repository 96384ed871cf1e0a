// Alarms and near misses: why each scored as it did, and one tap to teach the room.
import { HEARD, button, el, get, live, request, send, toast, when } from "./parts.js";

const VIEWS = { all: "Everything", alarms: "Alarms", review: "To review" };
const SCORERS = { margin: "nearest templates", svm: "spectrum", novelty: "novelty", level: "loudness" };
const DEPTH_DB = 55;

function spectrogram(id) {
  const canvas = el("canvas", { role: "img", ariaLabel: "Spectrogram: time to the right, pitch upwards" });
  get(`events/${id}/spectrogram`).then((frames) => {
    [canvas.width, canvas.height] = [frames.length, frames[0].length];
    const context = canvas.getContext("2d");
    frames.forEach((bands, x) =>
      bands.forEach((db, band) => {
        const heat = Math.max(0, 1 + db / DEPTH_DB);
        context.fillStyle = `hsl(${270 + 145 * heat} 85% ${3 + 72 * heat ** 1.3}%)`;
        context.fillRect(x, bands.length - 1 - band, 1, 1);
      }),
    );
  }, () => canvas.remove());
  return canvas;
}

// Fetched once for each play, so that the history notes each play once.
async function play(id) {
  try {
    const audio = new AudioContext();
    const wav = await (await request(`events/${id}/sound`)).arrayBuffer();
    const source = new AudioBufferSourceNode(audio, { buffer: await audio.decodeAudioData(wav) });
    source.connect(audio.destination);
    source.onended = () => audio.close();
    source.start();
    dispatchEvent(new Event("commanded"));
  } catch (error) {
    toast(`It cannot be played: ${error.message}`);
  }
}

function eventCard() {
  const picture = live("div", (id) => id && spectrogram(id));
  const note = el("input", { type: "text", maxLength: 200 });
  const more = el("details", {}, el("summary", {}, "Why, and who did what"));
  const card = live("article.card", (event) => {
    const label = (label) => () => send(event.room, { command: "label", id: event.id, label, note: note.value });
    const choice = (words, value) => Object.assign(button(words, label(value)), { ariaPressed: event.label === value });
    const weights = Object.entries(event.weights).filter(([, weight]) => weight >= 0.1).sort((a, b) => b[1] - a[1]);
    const [tone, kind] = event.kind === "near_miss" ? ["soft", "Near miss"] : event.test ? ["warn", "Test alarm"] : ["bad", "Alarm"];
    picture.show(event.clip && event.id);
    more.replaceChildren(more.firstChild, el("div", {},
      event.nearest.length > 0 && el("p", {}, "Nearest templates, with their distance:"),
      el("ul", {}, event.nearest.map((n) => el("li", {}, `${n.label.replaceAll("_", " ")}${n.taught ? " (taught here)" : ""}, ${n.distance.toFixed(2)}`))),
      event.actions.map((a) => el("p.soft", {}, `${when(a.time)}: ${a.action}, by ${a.by}.`)),
      el("label", {}, "A note to save with your label", note),
      event.clip && el("div.row", {}, button("Delete sound", () => confirm("Delete this sound for good?") && send(event.room, { command: "delete_clip", id: event.id }))),
    ));
    return [
      el("div.head", {}, el("h2", {}, event.room), el(`strong.${tone}`, {}, kind)),
      el("p", {}, `${when(event.time)}. Score ${event.score.toFixed(2)}. ${HEARD[event.after] ?? ""}`),
      event.kind === "alarm" && el("p.soft", {}, event.open ? "Not acknowledged." : `Cleared by ${event.cleared_by}.`),
      weights.length > 0 && el("p.soft", {}, `Clarity ${event.clarity.toFixed(2)} (−1 is a clear fall), carried by ${weights.map(([name, w]) => `${SCORERS[name]} ${w.toFixed(1)}`).join(", ")}.`),
      event.note && el("p", {}, `Note: ${event.note}`),
      picture,
      el("div.row", {},
        event.clip && button("Play", () => play(event.id)),
        choice("Real fall", "real"),
        choice(event.kind === "alarm" ? "False alarm" : "Not a fall", "false"),
        event.label && button("Undo", label("undo")),
      ),
      more,
    ];
  });
  return card;
}

export function historyScreen() {
  const [list, cards] = [el("div.cards", {}), new Map()];
  let [view, before, last, alarms] = ["all", "", "", undefined];
  const go = (newView, newBefore) => () => { [view, before] = [newView, newBefore]; load(); };
  const views = live("div.row", (view) => Object.entries(VIEWS).map(([key, words]) => Object.assign(button(words, go(key, "")), { ariaPressed: key === view })));
  const paging = live("div.row", ({ more, before }) => [before && button("Newest", () => go(view, "")()), more && button("Older", () => go(view, last)())]);

  async function load() {
    try {
      const { events, more } = await get("events", { show: view, before });
      const shown = events.map((event) => {
        if (!cards.has(event.id)) cards.set(event.id, eventCard());
        cards.get(event.id).show(event);
        return cards.get(event.id);
      });
      if (!shown.length) list.replaceChildren(el("p.soft", {}, "Nothing here yet."));
      else if (shown.length !== list.children.length || shown.some((card, index) => card !== list.children[index])) list.replaceChildren(...shown);
      last = events.at(-1)?.number;
      views.show(view);
      paging.show({ more, before });
    } catch (error) {
      list.replaceChildren(el("p.bad", {}, `The history cannot be read: ${error.message}`));
    }
  }

  addEventListener("commanded", function reload() {
    if (list.isConnected) load();
    else removeEventListener("commanded", reload);
  });
  return {
    nodes: [views, list, el("div", {}, paging)],
    show({ rooms }) {
      const now = JSON.stringify(rooms.map((room) => room.state.alarms));
      if (now !== alarms) load();
      alarms = now;
    },
  };
}
