// The page to print and leave in the flat, for the resident and whoever visits.
import { hasSensor, roomName } from "../box.js";
import { Button, Line, html } from "../common/ui.js";
import { day, plural, span } from "../common/words.js";
import { Called } from "../now.js";
import { Findings } from "./proof.js";

export function Sheet({ status, lost }) {
  const { node, cancel_s, speaker, keep_clips_days, heartbeat } = status;
  return html`<article class="card narrow sheet">
    <h1>The fall alarm in ${node}</h1>
    <p>A sensor on the floor listens for a fall, and calls for help. There is nothing to wear or press.
      It can miss a fall, above all a slow one: <strong>if you can call for help yourself, do.</strong></p>
    <div class="row unprinted"><${Button} kind="main" disabled=${lost} onClick=${() => print()}>Print<//></div>

    <h2 class="sub">What is covered</h2>
    ${status.rooms.filter(hasSensor).map((room) => html`<section>
      <h3>${roomName(room)}: ${room.commissioned ? "tested, and it works" : "not shown to work everywhere"}</h3>
      ${!room.hearing && html`<${Line} tone="bad">Its sensor could not hear when this was printed.<//>`}
      <${Findings} room=${room} />
    </section>`)}
    <p>Other places have not been checked. Rooms that are not listed are <strong>not covered</strong>.</p>

    <h2 class="sub">Who is called</h2>
    <${Called} status=${status} />
    <p>${heartbeat ? "If the box loses its power or its internet, an outside service notices." : html`<strong>If the box loses its power or its internet, nobody is told.</strong> Keep it plugged in.`}</p>

    <h2 class="sub">If it was not a fall</h2>
    <p>${speaker && cancel_s > 0
      ? `The box says that it heard a fall, and waits up to ${span(cancel_s)}. In that time, press the cancel button if you have one, or tap “I am fine” on the page. Speaking or getting up does not cancel it.`
      : "Help is called at once, and it cannot be cancelled. Phone the people above to say that you are fine, or tap “False alarm” on the page."}</p>

    <h2 class="sub">To pause it</h2>
    <p>Before noisy work, open Rooms on the page and tap “Pause 1 hour”. A fall there then calls nobody. It starts again by itself.
      Before a trip, tap “Going away”.</p>
    <p>The page is at <strong>${location.origin}</strong></p>

    <h2 class="sub">What sound is kept</h2>
    <p>Sound stays in the box, and conversation is not recorded. ${keep_clips_days
      ? `Under two seconds of each alarm and near miss are kept for ${plural(keep_clips_days, "day")}.`
      : "No sound of alarms or near misses is kept."}${" "}
      Thuds that the room was taught, and the test drops, are as short, and are kept until someone removes them.
      Whoever can open the page can play the alarms and the lessons, and each play is noted.</p>
    <p class="soft">As it stood on ${day(status.time)}. Check again after moving a sensor or changing a floor.</p>
  </article>`;
}
