// The night desk: alarms first, then the flats that need attention, then all of them.
import { Calls, isRinging } from "./calls.js";
import { ClosedList } from "./closed.js";
import { Bar } from "./common/bar.js";
import { loggedOut, useLive, useNow } from "./common/http.js";
import { Login, logOut, myName } from "./common/login.js";
import { useSoundOn } from "./common/siren.js";
import { Button, Toast, html, name, render, useEffect, useRef } from "./common/ui.js";
import { clock, listed, plural } from "./common/words.js";
import { FlatPanel, Wall, useChosenFlat } from "./flats.js";
import { useChime, useSilence } from "./sounds.js";
import { TroubleList, troubleCounts } from "./troubles.js";

const BLIND_RINGS_MS = 5000; // a restart of the desk or the broker is over sooner
const DESK = "/"; // stands for the desk itself among the flats that ring; no node can have this name
const inOrder = new Intl.Collator(undefined, { numeric: true }).compare;

function Desk() {
  const [{ data, lost }, now, out, soundOn] = [useLive("desk"), useNow(), loggedOut.use(), useSoundOn()];
  const flats = (data?.flats ?? []).sort((a, b) => inOrder(a.node, b.node));
  const blind = useBlindness(data, lost, out, now);
  const ringing = flats.filter((flat) => isRinging(flat, now)).sort((a, b) => a.call.since - b.call.since);
  const blindRings = blind && now - blind.since > BLIND_RINGS_MS;
  const silence = useSilence([...ringing.map((flat) => flat.node), ...(blindRings ? [DESK] : [])], now);
  const chosen = useChosenFlat(flats);
  useChime(blind ? null : flats, now, soundOn);
  useEffect(() => void (data && myName.set(data.you)), [data?.you]);

  const bar = out && !data ? { tone: "unknown", headline: "Night desk" } : summary(flats, ringing, blind, soundOn, data?.full);
  const login = html`<${Login} words="Your answers go out under your own name. No alarm shows here until you have logged in." />`;
  return html`
    <${Bar} ...${bar} title="floorwatch desk" ringing=${silence.ringing} />
    <main class=${blind ? "stale" : ""}>
      ${out && login}
      ${data && html`<div class="tools">
        <${Button} icon="mute" disabled=${!silence.ringing || !soundOn} onClick=${silence.begin}>
          ${silence.until ? `Silenced until ${clock(silence.until)}` : "Silence for 2 minutes"}
        <//>
        ${!out && html`<span class="you">${name(data.you)}</span><${Button} onClick=${leave}>Log out<//>`}
      </div>`}
      ${blind && (data || !out) && html`<${Blind} blind=${blind} loud=${blindRings} />`}
      ${data && !out && html`
        <h1 class="unseen">Night desk</h1>
        <${Calls} flats=${flats} now=${now} blind=${Boolean(blind)} />
        <div class="columns">
          <${TroubleList} flats=${flats} now=${now} blind=${Boolean(blind)} />
          <div>
            ${chosen && html`<${FlatPanel} key=${chosen.node} flat=${chosen} now=${now} blind=${Boolean(blind)} />`}
            <${ClosedList} flats=${flats} />
          </div>
        </div>
        <${Wall} flats=${flats} blind=${Boolean(blind)} />`}
    </main>
    <${Toast} />`;
}

async function leave() {
  await logOut();
  location.reload(); // so that nothing of the flats stays on the screen, and nothing rings
}

/** Why a fall might not show now, and since when; or null. */
function useBlindness(data, lost, out, now) {
  const since = useRef(null);
  let blind = null;
  if (out) blind = data && { headline: "Logged out", words: "Your login has ended." };
  else if (lost) blind = { headline: "No contact with the desk", words: "This page cannot reach the desk's server." };
  else if (!data) blind = { headline: "Connecting", words: "Connecting to the desk.", starting: true };
  else if (data.blind) blind = { ...data.blind, headline: data.blind.starting ? "Connecting" : "No contact with the flats" };
  since.current = blind ? Math.min(since.current ?? now, blind.since ?? now) : null;
  return blind && { ...blind, since: since.current };
}

function Blind({ blind, loud }) {
  if (blind.starting && !loud) return html`<p class="soft">${blind.words}</p>`;
  return html`<section class="blind" role="alert">
    <h2>A fall would not show here</h2>
    <p>Since ${clock(blind.since)}. What follows may be out of date. Check on residents another way.</p>
    <details><summary>What to tell whoever looks after the desk</summary>${blind.words}</details>
  </section>`;
}

/** What the bar says. It is green only if every flat is protected, and an alarm would be heard. */
function summary(flats, ringing, blind, soundOn, full) {
  const open = flats.filter((flat) => flat.call?.real);
  const unwell = flats.filter((flat) => flat.troubles).length;
  const chips = [
    ...(soundOn ? [] : ["Sound is off"]),
    ...(full ? ["Some flats not shown"] : []),
    ...(blind ? [] : troubleCounts(flats)),
  ];
  const where = (some) => (some.length > 3 ? plural(some.length, "flat") : listed(some.map((flat) => flat.node)));
  if (ringing.length) return { tone: "alarm", headline: `Alarm in ${where(ringing)}`, chips: [...(blind ? [blind.headline] : []), ...chips], detail: "Nobody is on the way yet." };
  if (blind) return { tone: blind.starting ? "unknown" : "alarm", headline: blind.headline, chips, detail: "A fall would not show here." };
  if (open.length) return { tone: "bad", headline: `Alarm answered in ${where(open)}`, chips, detail: "It stays open until someone closes it." };
  if (!soundOn) return { tone: "warn", headline: "Sound is off: an alarm would be silent", chips: chips.slice(1), detail: "Use the switch on the right." };
  if (unwell || full) return { tone: "unknown", headline: `No alarms. ${plural(unwell, "flat needs", "flats need")} attention`, chips };
  return { tone: "good", headline: "No alarms", detail: flats.length === 1 ? "The flat is protected." : `All ${flats.length} flats are protected.` };
}

/** A screen that has gone to sleep shows nothing. Browsers grant this only over HTTPS or on localhost. */
function keepAwake() {
  if (!document.hidden) navigator.wakeLock?.request("screen").catch(() => {});
}

document.addEventListener("visibilitychange", keepAwake);
keepAwake();
render(html`<${Desk} />`, document.getElementById("desk"));
