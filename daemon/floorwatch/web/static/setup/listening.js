// The three steps in which the room listens: what to do, the countdown, and then what was taken.
import { act, roomName, useHurry } from "../box.js";
import { useNow } from "../common/http.js";
import { Button, Field, Line, html, toast, useDraft } from "../common/ui.js";
import { listed, plural, secondsUntil, tooLong } from "../common/words.js";
import { Lessons } from "./lessons.js";
import { Meter } from "./level.js";
import { Places } from "./places.js";
import { Proposal } from "./proposal.js";

const STEPS = {
  enroll_normal: {
    seconds: 180,
    before: "The room learns its everyday sounds, so that they raise no alarm.",
    list: ["Tap Start.", "Walk, sit down, shut doors and drawers, move a chair, drop a book.", "Do not drop the dummy."],
    during: "Use the room as the resident does. Do not drop the dummy.",
  },
  enroll_fall: {
    seconds: 60,
    before: html`The room learns how a body sounds on this floor. <strong>Nobody should fall.</strong>`,
    list: ["Stand the dummy or bag two metres from the sensor.", "Tap Start, and let it topple once.", "Stand still, and tap Done."],
    during: "Let the dummy topple once. Then stand still, and tap Done.",
  },
  check: {
    seconds: 60,
    before: "These drops are not learned: they show what is covered. Check the bedside, the far corner and each rug.",
    list: ["Name the place, and stand the dummy there.", "Tap Start, and let it topple once."],
    during: "Let the dummy topple once. Then stand still, and tap Done.",
  },
};

export function Listening({ status, room, step }) {
  const progress = room.progress?.step === step ? room.progress : null;
  useHurry(progress?.phase === "thinking");
  if (progress?.phase === "listening") return html`<${Countdown} room=${room} words=${STEPS[step].during} />`;
  if (progress?.phase === "thinking") return html`<p class="countdown" role="status">One moment</p>`;
  if (progress?.phase === "proposed") return html`<${Proposal} key=${progress.proposal} room=${roomName(room)} progress=${progress} />`;
  const missed = step === "check" && room.coverage[progress?.place] === "missed";
  return html`
    <div role="status">${progress && html`<${Line} tone=${missed ? "bad" : "good"}><strong>${progress.outcome}</strong><//>`}</div>
    <${Start} status=${status} room=${room} step=${step} again=${Boolean(progress)} />
    ${step === "check"
      ? html`<${Places} room=${room} removable />`
      : html`<${Lessons} room=${roomName(room)} kind=${step === "enroll_fall" ? "fall" : "normal"} revision=${status.revision} />`}`;
}

function Start({ status, room, step, again }) {
  const [name, { seconds, before, list }] = [roomName(room), STEPS[step]];
  const [place, setPlace] = useDraft(`place/${name}`);
  const others = status.rooms.filter((other) => other !== room && other.hearing && !other.state.window).map(roomName);
  const dropping = step !== "enroll_normal";

  async function start() {
    const fault = step === "check" && (place.trim() ? tooLong(place, "That name", 60) : "Name the place first.");
    if (fault) return toast(fault, "bad");
    if (room.state.window?.kind === "pause" && !(await act(name, { command: "resume" }))) return;
    if (await act(name, { command: "listen", kind: step, seconds, place: step === "check" ? place : "" })) setPlace("");
  }
  async function pauseOthers() {
    for (const other of others) if (!(await act(other, { command: "pause", minutes: 10 }))) return;
  }
  return html`
    ${!again && html`<p>${before}</p><ol>${list.map((words) => html`<li>${words}</li>`)}</ol>`}
    ${step === "check" && html`<${Field} label=${again ? "Next place" : "Place"} value=${place} onInput=${setPlace} placeholder="Bedside" autocomplete="off" />`}
    <div class="row"><${Button} kind=${again ? "big" : "main big"} onClick=${start}>${again && step !== "check" ? "Do it again" : "Start"}<//></div>
    ${dropping && others.length > 0 && html`<div class="others">
      <${Line} tone="warn">A drop that is also heard in ${listed(others)} would call for help.<//>
      <div class="row"><${Button} onClick=${pauseOthers}>Pause ${others.length > 1 ? "them" : "it"} for 10 minutes<//></div>
    </div>`}`;
}

function Countdown({ room, words }) {
  const seconds = secondsUntil(room.state.window.until, useNow());
  const end = (discard) => () => act(roomName(room), { command: "resume", discard }, discard && "Nothing was kept.");
  return html`
    <p role="status"><strong>${words}</strong></p>
    <p class="countdown" role="timer">${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}</p>
    <${Meter} room=${room} />
    <p class="soft">${plural(room.progress.heard, "sound")} heard. Until this ends, a fall here calls nobody.</p>
    <div class="row"><${Button} kind="main big" onClick=${end(false)}>Done<//></div>
    <div class="row"><${Button} onClick=${end(true)}>Cancel<//></div>`;
}
