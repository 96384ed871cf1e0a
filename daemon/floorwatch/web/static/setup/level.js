// The level meter, and the card's gain.
import { act, roomName, useHurry } from "../box.js";
import { useFetched } from "../common/http.js";
import { Button, Line, html, useState } from "../common/ui.js";
import { plain } from "../common/words.js";
import { confirm } from "../dialog.js";

const GAIN_STEP = 10;
const share = (db) => `${Math.min(100, Math.max(0, 100 + db))}%`;

export function Meter({ room }) {
  useHurry();
  const { level_db = -100, threshold_db = -100 } = room.meter ?? {};
  return html`<div class="meter" role="meter" aria-label="Sound level, in decibels" aria-valuemin="-100" aria-valuemax="0"
    aria-valuenow=${Math.min(0, Math.max(-100, Math.round(level_db)))}>
    <div class="level" style=${{ width: share(level_db) }}></div>
    <div class="mark" style=${{ left: share(threshold_db) }}></div>
  </div>`;
}

export function Level({ room }) {
  return html`
    <ol>
      <li>Put the sensor on the bare floor, by a wall.</li>
      <li>Keep quiet. The bar should rest short of the mark.</li>
      <li>Walk past it. Each step should jump over the mark.</li>
    </ol>
    <${Meter} room=${room} />
    <div class="advice"><${Line} tone=${room.gain_ok ? "good" : "warn"}>${room.advice}<//></div>
    <p class="soft">The quiet room reads ${room.health.noise_db === null ? "nothing" : `${room.health.noise_db} dB`}. Aim for -75 to -50.</p>
    <${Gain} room=${room} />`;
}

function Gain({ room }) {
  const [turn, setTurn] = useState(0);
  const { data: gain } = useFetched("gain", { room: roomName(room) }, turn);
  if (!gain) return html`<div class="gain"></div>`;
  if (gain.percent === null) return html`<p class="soft">${plain(gain.why, "The gain cannot be set from here.")} Use its own knob or settings.</p>`;

  const change = (by) => async () => {
    const proven = Object.values(room.coverage).some((each) => ["covered", "narrow"].includes(each));
    if (proven && !(await confirm("Change the gain?", "Each place in this room must then be checked again.", "Change it"))) return;
    await act(roomName(room), { command: "gain", percent: Math.min(100, Math.max(1, gain.percent + by)) });
    setTurn(turn + 1);
  };
  return html`<div class="gain">
    <${Button} disabled=${gain.percent <= GAIN_STEP} onClick=${change(-GAIN_STEP)}>Lower<//>
    <strong role="status">Gain ${gain.percent}%</strong>
    <${Button} disabled=${gain.percent >= 100} onClick=${change(GAIN_STEP)}>Raise<//>
  </div>`;
}
