// Commissioning a room, one step at a time. The box holds a step's state and the address its place, so both outlast a reload.
import { hasSensor, roomName } from "../box.js";
import { Icon, Line, html, useLayoutEffect } from "../common/ui.js";
import { Level } from "./level.js";
import { Listening } from "./listening.js";
import { Test, Verdict } from "./proof.js";

const covered = (room) => Object.values(room.coverage);
const STEPS = {
  level: { title: "Set the level", Body: Level },
  enroll_normal: { title: "Use the room", Body: Listening, done: (room) => room.knows_ordinary },
  enroll_fall: { title: "Teach it a drop", Body: Listening, done: (room) => room.enrolled },
  check: { title: "Check each place", Body: Listening, done: (room) => covered(room).length > 0 && !covered(room).some((each) => ["missed", "unknown"].includes(each)) },
  test: { title: "Test the alarm", Body: Test, done: (room) => room.test_passed },
  verdict: { title: "The verdict", Body: Verdict },
};
const ORDER = Object.keys(STEPS);
const link = (room, step) => `#setup?${new URLSearchParams({ room: roomName(room), step })}`;
const busyStep = ({ progress }) => (progress && progress.phase !== "kept" ? progress.step : null);

export function Setup({ status, lost, query }) {
  const rooms = status.rooms.filter(hasSensor);
  const room = rooms.find((each) => roomName(each) === query.room) ?? rooms.find(busyStep);
  // A step that is under way, or that waits for a yes or a no, cannot be left for another.
  const step = room && (busyStep(room) ?? (Object.hasOwn(STEPS, query.step) ? query.step : "level"));
  useLayoutEffect(() => {
    if (room && (query.step !== step || query.room !== roomName(room))) location.replace(link(room, step));
  });
  if (!room) return html`<${Overview} rooms=${rooms} lost=${lost} />`;

  const [{ title, Body, done }, index] = [STEPS[step], ORDER.indexOf(step)];
  return html`<section class="card narrow step" key="${roomName(room)}/${step}" tabindex="-1">
    <p class="soft">${roomName(room)} · step ${index + 1} of ${ORDER.length}</p>
    <div class="progress" aria-hidden="true">${ORDER.map((_, each) => html`<i class=${each <= index ? "reached" : ""}></i>`)}</div>
    <h1>${title}</h1>
    ${lost
      ? html`<${Line} tone="unknown">This step goes on when the box answers again.<//>`
      : html`<${Body} status=${status} room=${room} step=${step} />`}
    ${!busyStep(room) && html`<nav class="row even paging" aria-label="Steps">
      <a class="button" href=${index ? link(room, ORDER[index - 1]) : "#setup"}>Back</a>
      ${index < ORDER.length - 1
        ? html`<a class="button ${!done || done(room) ? "main" : ""}" href=${link(room, ORDER[index + 1])}>${!done || done(room) ? "Next" : "Skip"}</a>`
        : html`<a class="button" href="#setup">All rooms</a>`}
    </nav>`}
  </section>`;
}

function Overview({ rooms, lost }) {
  return html`<h1 class="unseen">Set up</h1>
    <div class="cards">
      ${rooms.map((room) => {
        const [tone, words] = lost ? ["unknown", "Not known"] : room.ready ? ["good", "Ready"] : ["warn", "Not ready"];
        return html`<section class="card" aria-label=${roomName(room)}>
          <div class="head"><h2>${roomName(room)}</h2><span class="state ${tone}"><${Icon} name=${tone} />${words}</span></div>
          <ol class="steps">${Object.entries(STEPS).map(([step, { title, done }]) => html`<li>
            <a href=${link(room, step)}>${title}${done && html` <small>${done(room) ? "Done" : "To do"}</small>`}</a>
          </li>`)}</ol>
        </section>`;
      })}
      <section class="card">
        <h2>You will need</h2>
        <p>A rescue dummy, or a bag of 20 kg or more wrapped in a blanket; a helper to lift it; and someone who will answer a test. <strong>Nobody should fall.</strong></p>
        <p><a href="#sheet">The sheet to print and leave in the flat</a></p>
      </section>
    </div>`;
}
