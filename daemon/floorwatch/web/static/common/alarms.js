// Open alarms, and the answers to them. A card keeps its place and its size from its arrival until well after it closes.
import { useNow } from "./http.js";
import { myName } from "./login.js";
import { Button, Field, Line, html, name, useDraft, useLayoutEffect, useRef, useState } from "./ui.js";
import { ago, clock, listed, secondsUntil, tooLong, when } from "./words.js";

const TAKEN_MS = 600_000; // for which "on my way" holds
const CLOSED_SHOWN_MS = 600_000;
const JUST_CLOSED_MS = 15_000; // after this, a closed card makes way for a new alarm that would be hidden under it
const LISTENING_MS = 15_000;
const HEARD = {
  still: "Nothing has been heard since.",
  sound: "Some sound has been heard since.",
  footsteps: "Footsteps have been heard since. They may be someone else's.",
};
export const CLOSED_AS = { resolved: "Resolved", false_alarm: "Closed as a false alarm", cancelled: "Cancelled", lapsed: "Closed" };
const SENDERS = { MQTT: "a subscriber", page: "someone on the page", "command line": "someone at the box" };

/** Who did something. Whoever gave no name is known by the way that their command came. */
export const who = (by) => (Object.hasOwn(SENDERS, by) ? SENDERS[by] : name(by));

/** One of fall, help, paused (a fall in a pause, which called nobody), drop (heard while setting up) and test. */
export function kindOf({ cause, test, why_test }) {
  if (!test) return cause === "help" ? "help" : "fall";
  if (why_test === "pause") return "paused";
  return cause === "fall" && why_test && why_test !== "replay" ? "drop" : "test";
}

export function headingOf(alarm, place) {
  return {
    fall: `${alarm.sure === false ? "Possible fall" : "Fall"} in ${place}`,
    help: `Call for help in ${place}`,
    paused: `Fall in ${place} during a pause`,
    drop: `Impact in ${place} during set-up`,
    test: `Test alarm in ${place}`,
  }[kindOf(alarm)];
}

/** Rooms that heard one fall make one incident: its oldest alarm, with `key`, `kind` and all the `rooms`. */
export function incidents(alarms) {
  const found = new Map();
  for (const alarm of [...alarms].sort((a, b) => new Date(a.time) - new Date(b.time))) {
    const key = `${alarm.node}/${alarm.incident}`;
    if (!found.has(key)) found.set(key, { ...alarm, key, kind: kindOf(alarm), rooms: [] });
    const incident = found.get(key);
    incident.rooms.push(alarm.room);
    incident.sure ||= alarm.sure;
    // The most that any room has heard. It is still only if they all say so.
    const afters = [incident.after, alarm.after];
    incident.after = ["footsteps", "sound", null, "still"].find((after) => afters.includes(after));
  }
  return [...found.values()];
}

export const isTaken = (incident, now) => Boolean(incident.taken_by) && now - new Date(incident.taken_time) < TAKEN_MS;

/** Whether the page should sound for it. */
export const rings = (incident, now) => ["fall", "help", "paused"].includes(incident.kind) && !isTaken(incident, now);

/**
 * `alarms` are the open ones, and `closed` the latest closings, as a room's state has them. `send(alarm, command)` throws
 * an error that is fit to show if the command is refused. `lost(alarm)` says that the alarm may be out of date.
 * The children show while there is no card.
 */
export function AlarmList({ alarms, closed, send, lost = () => false, place = (each) => listed(each.rooms), children }) {
  const [cards, now] = [useRef(new Map()).current, useNow()];
  const open = new Map(incidents(alarms).map((incident) => [incident.key, incident]));
  const openIds = new Set(alarms.map((alarm) => alarm.id));
  const allNew = open.size > 0 && ![...open.keys()].some((key) => cards.has(key));
  for (const [key, incident] of open) cards.set(key, { incident, openAt: now });
  for (const [key, { incident, openAt }] of cards) {
    const madeReal = !open.has(key) && openIds.has(incident.id);
    if (madeReal || now - openAt > (allNew ? JUST_CLOSED_MS : CLOSED_SHOWN_MS)) cards.delete(key);
  }
  if (!cards.size) return children;
  const rank = ({ incident }) => (incident.test ? 1 + (incident.kind !== "paused") : 0);
  const closings = new Map(closed.map((closing) => [closing.id, closing]));
  return html`<div class="cards">
    ${[...cards.values()].sort((a, b) => rank(a) - rank(b)).map(({ incident }) => html`
      <${AlarmCard} key=${incident.key} incident=${incident} open=${open.has(incident.key)} closing=${closings.get(incident.id)}
        heading=${headingOf(incident, place(incident))} now=${now} lost=${lost(incident)} send=${send} />`)}
  </div>`;
}

export function AlarmCard({ incident, open, closing, heading, now, lost, send, children }) {
  const [note, setNote] = useDraft(`note/${incident.id}`);
  const [said, setSaid] = useState(null); // of this person's last answer
  const [card, openHeight] = [useRef(), useRef(0)];
  useLayoutEffect(() => {
    if (open) openHeight.current = card.current.getBoundingClientRect().height;
  });

  const answer = (command, words) => async () => {
    try {
      const noted = command.command === "cancel" ? {} : { note: note.trim() };
      const fault = tooLong(noted.note ?? "", "The note");
      if (fault) throw new Error(fault);
      await send(incident, { ...command, ...noted, id: incident.id });
      if (noted.note) setNote("");
      setSaid(words && { tone: "good", words, open: true });
    } catch (error) {
      setSaid({ tone: "bad", words: error.message });
    }
  };
  const undo = closing?.outcome === "false_alarm" ? { command: "label", label: "undo" } : { command: "reopen" };
  const reply = said && (open || !said.open) && html`<${Line} tone=${said.tone}>${said.words}<//>`;
  return html`<article ref=${card} class="alarm ${open ? incident.kind : "closed"}" tabindex="-1" aria-label=${heading}
    style=${{ minHeight: open ? "" : `${openHeight.current}px` }}>
    <header>
      <h2>${heading}</h2>
      <p>${when(incident.time)} · ${ago(incident.time, now)}</p>
    </header>
    ${open ? html`<${Answers} key="open" ...${{ incident, now, lost, answer, note, setNote }} />` : html`<div key="closed">
      <${Line} tone="good">
        <strong>${closing ? html`${CLOSED_AS[closing.outcome]} by ${who(closing.by)} at ${clock(closing.time)}.` : "Closed."}</strong>
      <//>
      ${closing?.outcome === "cancelled" && html`<p>The resident said that they are fine.</p>`}
      ${!incident.test && html`<div class="row">
        <${Button} onClick=${answer(undo, "Undone. The alarm is open again.")}>Undo: reopen the alarm<//>
      </div>`}
    </div>`}
    <div class="reply" role="status">${reply}</div>
    ${((open ? incident.notes : closing?.notes) ?? []).map(({ by, text }) => html`<p class="note"><strong>${who(by)}:</strong> ${name(text)}</p>`)}
    ${children}
  </article>`;
}

function Answers({ incident, now, lost, answer, note, setNote }) {
  const { kind, taken_by, taken_time } = incident;
  const taken = isTaken(incident, now);
  const calledNobody = kind === "paused" || kind === "drop";
  const waited = useRef(false);
  waited.current ||= Boolean(incident.cancel_until);

  let coming = "Nobody is on the way yet.";
  if (taken) coming = html`${who(taken_by)} is on the way, since ${clock(taken_time)}.`;
  else if (taken_by) coming = html`${who(taken_by)} set off at ${clock(taken_time)}, but it is still open.`;
  else if (calledNobody) coming = "Nobody has been called.";
  else if (kind === "test") coming = "This is only a test.";

  return html`<div>
    ${waited.current && html`<${Cancel} until=${incident.cancel_until} now=${now} cancel=${answer({ command: "cancel" })} />`}
    <div class="facts">
      <p><strong>${coming}</strong></p>
      ${incident.cause === "fall" && html`<p>${heardSince(incident, now, lost)}</p>`}
    </div>
    <div class="answers">
      ${calledNobody
        ? html`<${Button} kind="main big" onClick=${answer({ command: "label", label: "real" })}>Someone fell: call for help<//>`
        : html`<${Button} kind=${taken ? "big" : "main big"} onClick=${answer({ command: "take" })}>
            ${taken && taken_by === myName.get() ? "Still on my way" : "On my way"}
          <//>`}
      <${Button} onClick=${answer({ command: "ack", all_rooms: true })}>Resolved<//>
      ${["fall", "help", "paused"].includes(kind) &&
        html`<${Button} onClick=${answer({ command: "label", label: "false", all_rooms: true })}>False alarm<//>`}
    </div>
    <div class="noting">
      <${Field} label="Note, sent with your answer" value=${note} onInput=${setNote} autocomplete="off" />
      <${Button} disabled=${!note.trim()} onClick=${answer({ command: "note" })}>Add note<//>
    </div>
  </div>`;
}

function heardSince({ after, time }, now, lost) {
  if (after && !(lost && after === "still")) return HEARD[after];
  return !lost && now - new Date(time) < LISTENING_MS ? "Listening for what follows." : "It is not known what has happened since.";
}

/** It stays when the wait is over, so that no other button slides under the resident's finger. */
function Cancel({ until, now, cancel }) {
  return html`<div class="cancel">
    <p>${until ? `Calling for help in ${secondsUntil(until, now)} s.` : "Too late: help is being called."}</p>
    <${Button} kind="big" disabled=${!until} onClick=${cancel}>I am fine: do not call<//>
  </div>`;
}
