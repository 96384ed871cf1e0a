// Each room's state and its pause. A card is the same size in every state but deafness, so an alarm moves no button.
import { act, hasSensor, roomName } from "./box.js";
import { Button, Icon, html } from "./common/ui.js";
import { clock, when } from "./common/words.js";
import { confirm } from "./dialog.js";
import { whyDeaf } from "./troubles.js";

export function Rooms({ status, lost }) {
  return html`<h1 class="unseen">Rooms</h1>
    <div class="cards">
      ${status.rooms.map((room) => html`<${Room} key=${roomName(room)} room=${room} lost=${lost} />`)}
      <${Flat} status=${status} lost=${lost} />
    </div>`;
}

function stateOf(room, lost) {
  const { fall, window } = room.state;
  const moved = room.health.last_movement;
  if (lost) return ["unknown", "Not known", "There is no contact with the box."];
  if (fall) return ["bad", "Alarm", html`An alarm is open here. <a href="#now">Answer it</a>`];
  if (!room.hearing) return ["bad", "Cannot hear", whyDeaf(room)];
  if (window) return ["warn", window.kind === "pause" ? "Paused" : "Being set up", `A fall here calls nobody until ${clock(window.until)}.`];
  if (!room.protected) return ["bad", "Not protected", html`It hears, but a fall may wake nobody. <a href="#now">See why</a>`];
  return ["good", "Listening", moved ? `Last movement: ${when(moved)}.` : "No movement has been heard yet."];
}

function Room({ room, lost }) {
  const [name, [tone, headline, words]] = [roomName(room), stateOf(room, lost)];
  const pause = () => act(name, { command: "pause", minutes: 60 }, `For an hour, a fall in ${name} calls nobody.`);
  const resume = () => act(name, { command: "resume", discard: true }, `A fall in ${name} calls for help again.`);
  const test = () => act(name, { command: "test" }, "A test alarm is on its way to everyone who would be called.");
  return html`<section class="card room" aria-label=${name}>
    <div class="head"><h2>${name}</h2><span class="state ${tone}"><${Icon} name=${tone} />${headline}</span></div>
    <p>${words}</p>
    ${hasSensor(room) && html`<div class="row even">
      ${room.state.window
        ? html`<${Button} kind="main" disabled=${lost} onClick=${resume}>Resume<//>`
        : html`<${Button} disabled=${lost} onClick=${pause}>Pause 1 hour<//>`}
      <${Button} disabled=${lost} onClick=${test}>Send a test<//>
    </div>`}
  </section>`;
}

function Flat({ status: { rooms, activity: { away } }, lost }) {
  const room = roomName(rooms[0]);
  const toggle = () => act(room, { command: "away", on: !away }, away ? "A long stillness is reported again." : "Marked as away. Falls are still reported.");
  async function help() {
    if (await confirm("Call for help?", "This is a real alarm. Everyone is called, as for a fall.", "Call for help")) {
      if (await act(room, { command: "help" })) location.hash = "now";
    }
  }
  return html`<section class="card room" aria-label="The whole flat">
    <h2>The whole flat</h2>
    <p>${away ? "Away: a long stillness is not reported." : "If the resident goes away, say so, or the stillness will be reported."}</p>
    <div class="row even">
      <${Button} kind=${away ? "main" : ""} disabled=${lost} onClick=${toggle}>${away ? "Home again" : "Going away"}<//>
      <${Button} disabled=${lost} onClick=${help}>Call for help<//>
    </div>
  </section>`;
}
