// One alarm or near miss: its story, its sound, and the label that teaches the room.
import { Play, act, send } from "../box.js";
import { headingOf, kindOf, who } from "../common/alarms.js";
import { Button, Field, Line, html, name, useDraft, useState } from "../common/ui.js";
import { clock, day, tooLong, when } from "../common/words.js";
import { confirm } from "../dialog.js";
import { Evidence } from "./evidence.js";

const TAKE_BACK_MS = 3_600_000;
const NOTED = "noted: ";
const HEARD = { still: "No sound followed while it was open.", sound: "Some sound followed.", footsteps: "Footsteps followed." };
const DEEDS = {
  called: (by) => html`Called ${by}`,
  "on the way": (by) => html`${by} was on the way`,
  acknowledged: (by) => html`Resolved by ${by}`,
  "cleared as a false alarm": (by) => html`Closed as a false alarm by ${by}`,
  "cancelled by the resident": () => "Cancelled by the resident",
  "test lapsed": () => "Closed by the box, unanswered",
  "test requested": (by) => html`Test sent by ${by}`,
  "test answered": (by) => html`${by} answered the test`,
  "called for help": (by) => html`Help was asked for by ${by}`,
  "made real": (by) => html`${by} said that it was a fall, and called for help`,
  reopened: (by) => html`Reopened by ${by}`,
  "labelled real": (by) => html`Marked as a real fall by ${by}`,
  "labelled false": (by) => html`Marked as no fall by ${by}`,
  "label undone": (by) => html`Mark taken back by ${by}`,
};

function headline(event) {
  const isAlarm = event.kind === "alarm";
  if (event.label === "real") return [isAlarm ? `Real fall in ${event.room}` : `Missed fall in ${event.room}`, "bad"];
  if (event.label === "false" || event.outcome === "false_alarm") return [`${isAlarm ? "False alarm" : "Not a fall"} in ${event.room}`, ""];
  if (!isAlarm) return [`Near miss in ${event.room}`, ""];
  return [headingOf(event, event.room), { fall: "bad", help: "bad", paused: "warn" }[kindOf(event)] ?? ""];
}

function Story({ event }) {
  const heard = event.kind === "alarm"
    ? `Heard${event.sure ? "" : " a soft impact, and no walk after it"}. ${HEARD[event.after] ?? ""}`
    : `Heard, and raised no alarm${event.sure ? "" : ": someone walked on afterwards"}.`;
  const steps = event.actions.map(({ time, action, by }) => {
    if (action.startsWith(NOTED)) return [time, html`${who(by)} noted: ${name(action.slice(NOTED.length))}`];
    const deed = Object.hasOwn(DEEDS, action) ? DEEDS[action] : (by) => html`${action.replace(/^./, (c) => c.toUpperCase())} by ${by}`;
    return [time, deed(who(by ?? "someone"))];
  });
  if (event.cause === "fall") steps.unshift([event.time, heard]);
  return html`<ol class="story">${steps.map(([time, words]) => html`
    <li><time>${day(time) === day(event.time) ? clock(time) : when(time)}</time><span>${words}</span></li>`)}</ol>`;
}

export function EventCard({ event, rooms, changed }) {
  const [[note, setNote], [said, setSaid], [opened, setOpened]] = [useDraft(`note/${event.id}`), useState(null), useState(false)];
  const [heading, tone] = headline(event);
  const isAlarm = event.kind === "alarm";
  const room = rooms.length === 1 ? rooms[0] : event.room; // a flat's only room may have been renamed since
  const recent = (time) => Date.now() - new Date(time) < TAKE_BACK_MS;

  const answer = (command, words) => async () => {
    try {
      if (tooLong(note, "The note")) throw new Error(tooLong(note, "The note"));
      const reply = await send(room, { ...command, id: event.id, note });
      const effects = [
        /open again|real alarm now/.test(reply) && "The alarm is open, and calls for help.",
        /Held back/.test(reply) && "It is too like a fall to be learned from one time, so such a sound will still raise an alarm. If it does, mark that one too.",
        /\bBut /.test(reply) && "The room could not learn from it.",
      ];
      setSaid({ tone: effects.some(Boolean) ? "warn" : "good", words: [words, ...effects].filter(Boolean).join(" ") });
    } catch (error) {
      setSaid({ tone: "bad", words: error.message });
    }
    changed();
  };
  const label = (label, words) => answer({ command: "label", label, all_rooms: true }, words);
  async function markReal() {
    const wakes = isAlarm && (event.test ? recent(event.time) : ["false_alarm", "cancelled"].includes(event.outcome) && recent(event.cleared_time));
    if (wakes && !(await confirm("Call for help?", "This opens it as a real alarm, and everyone is called.", "Call for help"))) return;
    await label("real", "Marked as a real fall.")();
  }
  async function deleteSound() {
    if (await confirm("Delete this sound?", "It cannot be brought back.", "Delete")) {
      const copy = event.label ? " If the room learned it, its own copy stays until you undo the mark." : "";
      await act(room, { command: "delete_clip", id: event.id }, `The sound is deleted from the history.${copy}`);
    }
  }

  // The buttons come before the story, which grows.
  return html`<article class="card event ${tone}" tabindex="-1" aria-label=${heading}>
    <h2>${heading}</h2>
    <p class="soft">${when(event.time)}${event.open && html` · <a href="#now">Still open</a>`}</p>
    ${event.cause === "fall" && html`<div class="row even">
      ${event.clip && html`<${Play} paths=${[`events/${event.id}`]} room=${event.room} onPlay=${(index) => index === null && changed()} />`}
      <${Button} aria-pressed=${event.label === "real"} onClick=${markReal}>Real fall<//>
      <${Button} aria-pressed=${event.label === "false"} onClick=${label("false", "Marked as no fall.")}>Not a fall<//>
    </div>`}
    <div role="status">${said && html`<${Line} tone=${said.tone}>${said.words}<//>`}</div>
    <${Story} event=${event} />
    ${event.note && !event.actions.some(({ action }) => action === NOTED + event.note) && html`<p>Note: ${name(event.note)}</p>`}
    <div class="row">
      ${event.label && html`<${Button} onClick=${label("undo", "Undone: the mark is gone, and so is what it taught.")}>Undo the mark<//>`}
      ${!event.label && !event.test && event.cleared_time && recent(event.cleared_time) &&
        html`<${Button} onClick=${answer({ command: "reopen" }, "Undone.")}>Undo: reopen the alarm<//>`}
    </div>
    ${event.cause === "fall" && html`<details onToggle=${(toggle) => setOpened(toggle.target.open)}>
      <summary>Add a note, or see why</summary>
      ${opened && html`
        <${Field} label="Note, kept with your next answer" value=${note} onInput=${setNote} autocomplete="off" />
        <${Evidence} event=${event} />
        ${event.clip && html`<div class="row"><${Button} onClick=${deleteSound}>Delete the sound<//></div>`}`}
    </details>`}
  </article>`;
}
