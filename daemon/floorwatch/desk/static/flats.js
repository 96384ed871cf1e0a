// Every flat at a glance, and one flat in full.
import { flatLink } from "./calls.js";
import { Closing } from "./closed.js";
import { useFetched } from "./common/http.js";
import { Icon, Line, html, name, useEffect, useRef, useState } from "./common/ui.js";
import { ago, listed, plain } from "./common/words.js";
import { KINDS, Some, Trouble } from "./troubles.js";

const DETAILS_EVERY_MS = 10_000;

/** The flat that the address names. */
export function useChosenFlat(flats) {
  const [, redraw] = useState();
  useEffect(() => addEventListener("hashchange", redraw), []);
  const node = new URLSearchParams(location.hash.slice(1)).get("flat");
  return flats.find((flat) => flat.node === node);
}

/** Its words, its tone, and its sign: a flat that is well has none. */
function standing(flat, blind) {
  if (flat.call?.real) return ["Alarm", "alarm", "bell"];
  if (blind) return ["Not known", "unknown"];
  const [words, tone] = flat.troubles ? KINDS[flat.troubles[0].kind] : [flat.away ? "Protected, resident away" : "Protected"];
  return [words, tone ?? (flat.away ? "good away" : "good"), tone];
}

const tiles = new Map(); // by node. A tile that is given again is not drawn again, which matters with hundreds.

function tile(flat, state, tone, sign) {
  if (tiles.get(flat.node)?.state !== state) {
    const words = `${flat.node}: ${state}`;
    const drawn = html`<li key=${flat.node}><a class=${tone} href=${flatLink(flat)} title=${words} aria-label=${words}>
      ${sign && html`<${Icon} name=${sign} />`}<bdi>${flat.node}</bdi>
    </a></li>`;
    tiles.set(flat.node, { state, drawn });
  }
  return tiles.get(flat.node).drawn;
}

export function Wall({ flats, blind }) {
  const [sought, setSought] = useState("");
  const words = sought.toLowerCase().split(/\s+/);
  const found = flats.filter((flat) => words.every((word) => `${flat.node} ${flat.about ?? ""}`.toLowerCase().includes(word)));
  return html`<section class="card" aria-labelledby="wall">
    <div class="head">
      <h2 id="wall">All flats <span class="soft">${sought.trim() && `${found.length} of `}${flats.length}</span></h2>
      <input type="text" aria-label="Find a flat or a resident" placeholder="Find a flat or a resident" value=${sought}
        onInput=${(event) => setSought(event.target.value)} />
    </div>
    <ul class="plain wall">
      ${found.map((flat) => tile(flat, ...standing(flat, blind)))}
    </ul>
  </section>`;
}

/** It is no dialog, so that it never covers an alarm. */
export function FlatPanel({ flat, now, blind }) {
  const again = `${Math.floor(now / DETAILS_EVERY_MS)} ${JSON.stringify(flat.closed)}`;
  const [{ data }, panel] = [useFetched("flat", { node: flat.node }, again), useRef()];
  useEffect(() => panel.current.focus(), []);
  const fact = (term, value) => value && html`<dt>${term}</dt><dd>${value}</dd>`;
  return html`<section class="card flat" ref=${panel} tabindex="-1" aria-label=${flat.node}>
    <div class="head"><h2>${name(flat.node)}</h2><a class="button" href="#">Close</a></div>
    ${flat.about && html`<p class="about" dir="auto">${flat.about}</p>`}
    ${!flat.troubles && !flat.call?.real && html`<${Line} tone=${blind ? "unknown" : "good"}>${standing(flat, blind)[0]}.<//>`}
    <ul class="plain rows">${flat.troubles?.map((trouble) => html`<${Trouble} ...${{ flat, trouble, now }} />`)}</ul>
    ${data && html`
      <dl>
        ${fact("Rooms", listed(data.rooms))}
        ${fact("Last movement", data.last_movement && ago(data.last_movement, now))}
        ${fact("Last report", data.heard && ago(data.heard, now))}
        ${fact("Set-up", data.ready !== null && (data.ready ? "Checked with a drop" : "Not checked with a drop"))}
        ${fact("Release", data.version)}
      </dl>
      ${data.notices.map((words) => html`<${Line} tone="warn">${plain(words, words)}<//>`)}
      ${data.closed.length > 0 && html`<h3>Latest alarms</h3>`}
      <${Some} most=${3} items=${data.closed.map((closing) => html`<${Closing} key=${closing.id} flat=${flat} closing=${closing} />`)} />`}
  </section>`;
}
