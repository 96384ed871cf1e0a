// Flats where something other than an alarm is wrong, the worst first, and since when.
import { flatLink } from "./calls.js";
import { Button, Icon, Line, html, name, useState } from "./common/ui.js";
import { clock, plain, span, when } from "./common/words.js";

// In order: its name, its tone, and how the bar counts it.
export const KINDS = {
  inactive: ["No movement", "bad", "with no movement"],
  offline: ["Offline", "bad", "offline"],
  deaf: ["Cannot hear", "bad", "cannot hear"],
  uncalibrated: ["Lost its set-up", "bad", "with faults"],
  unprotected: ["Not protected", "bad", "with faults"],
  unreadable: ["No report", "bad", "with faults"],
  flooding: ["Sends too much", "warn", "with faults"],
  duplicate: ["Name used twice", "warn", "with faults"],
  paused: ["Paused", "warn", "paused"],
  clock: ["Wrong clock", "warn", "with faults"],
};

export function troubleCounts(flats) {
  const counted = [...new Set(Object.values(KINDS).map((kind) => kind[2]))];
  const count = (words) => flats.filter((flat) => flat.troubles?.some(({ kind }) => KINDS[kind][2] === words)).length;
  return counted.filter(count).map((words) => `${count(words)} ${words}`);
}

/** Each kind has its own short list, so that a power cut in a hundred flats hides nothing else. */
export function TroubleList({ flats, now, blind }) {
  const all = flats.flatMap((flat) => (flat.troubles ?? []).map((trouble) => ({ flat, trouble })));
  all.sort((a, b) => (b.trouble.since ?? 0) - (a.trouble.since ?? 0));
  const rows = (kind) => all.filter(({ trouble }) => trouble.kind === kind).map((each) => html`<${Trouble} ...${each} now=${now} />`);
  return html`<section class="card" aria-labelledby="troubles">
    <h2 id="troubles">Needs attention</h2>
    ${!all.length && html`<${Line} tone=${blind ? "unknown" : "good"}>${blind ? "Not known." : "Nothing. Every flat is protected."}<//>`}
    ${Object.keys(KINDS).map((kind) => html`<${Some} key=${kind} most=${5} items=${rows(kind)} what=${KINDS[kind][2]} />`)}
  </section>`;
}

export function Trouble({ flat, trouble, now }) {
  const [{ kind, room, since, until }, [title, tone]] = [trouble, KINDS[trouble.kind]];
  return html`<li class="trouble">
    <span class="state ${tone}"><${Icon} name=${tone} />${title}</span>
    <div>
      <p>
        <a href=${flatLink(flat)}>${name(flat.node)}</a>${room && html`, ${name(room)}`}
        ${flat.about && html`<span class="soft"> · ${name(flat.about)}</span>`}
      </p>
      <small>${plain(trouble.words, "")}${kind === "paused" && until && ` Until ${clock(until)}.`}</small>
    </div>
    ${since && html`<span class="since">${now - since < 60_000 ? "just now" : span((now - since) / 1000)}<small>since ${when(since)}</small></span>`}
  </li>`;
}

/** A list that shows its first few items until it is asked for all. */
export function Some({ items, most, what = "" }) {
  const [all, setAll] = useState(false);
  if (!items.length) return null;
  return html`<ul class="plain rows">${all ? items : items.slice(0, most)}</ul>
    ${items.length > most && html`<${Button} kind="quiet" onClick=${() => setAll(!all)}>${all ? "Show fewer" : `Show all ${items.length} ${what}`}<//>`}`;
}
