// The places that have been checked, as today's model, lessons and sensitivity judge their drops.
import { act, roomName } from "../box.js";
import { Button, Line, html, name } from "../common/ui.js";
import { confirm } from "../dialog.js";

const COVERAGE = {
  covered: ["good", "covered"],
  narrow: ["warn", "only just covered", "A softer fall may be missed, or be called up to 45 seconds late."],
  missed: ["bad", "not covered", "Teach it a drop there, or move the sensor. Then check again."],
  unknown: ["unknown", "not known", "Something has changed since. Check there again."],
};

export function Places({ room, removable = false }) {
  const remove = (place) => async () => {
    if (await confirm(`Delete the check at ${place}?`, "Nothing will be known about that place.", "Delete")) {
      await act(roomName(room), { command: "remove_check", place }, "The check is deleted.");
    }
  };
  const { checks } = room.commissioning;
  return checks.length > 0 && html`<ul class="plain places" aria-label="Places checked">${checks.map(({ place }) => {
    const [tone, words, advice] = COVERAGE[room.coverage[place]];
    return html`<li class="item" key=${place}>
      <${Line} tone=${tone}><strong>${name(place)}</strong>: ${words}${advice && html`<small>${advice}</small>`}<//>
      ${removable && html`<${Button} onClick=${remove(place)}>Delete<span class="unseen"> ${place}</span><//>`}
    </li>`;
  })}</ul>`;
}
