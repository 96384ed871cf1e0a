// The first screen: open alarms, then what is wrong, then who would be called. It has no button but an alarm's own.
import { act, openAlarms, roomName, send } from "./box.js";
import { AlarmList, incidents } from "./common/alarms.js";
import { myName } from "./common/login.js";
import { Button, Line, html, name } from "./common/ui.js";
import { listed, span, when } from "./common/words.js";
import { confirm } from "./dialog.js";
import { troubles } from "./troubles.js";

const MANY = 4;

export function Now({ status, lost }) {
  const wrong = troubles(status);
  const unproven = status.rooms.filter((room) => !room.commissioned).map(roomName);
  const { last_movement } = status.activity;
  return html`<h1 class="unseen">Now</h1>
    <${AlarmList} alarms=${openAlarms(status)} closed=${status.rooms.flatMap((room) => room.state.closed)} lost=${() => lost}
      send=${(incident, command) => send(incident.room, command)}>
      <section class="card calm">
        <h2>${lost ? "Alarms are not known" : "No open alarm"}</h2>
        <p class="soft">${lost
          ? `The box last answered at ${when(status.time)}. Check its power and its network, or call the resident.`
          : last_movement ? `Last movement heard: ${when(last_movement)}.` : "No movement has been heard yet."}</p>
      </section>
    <//>
    <${ResolveAll} alarms=${openAlarms(status)} />
    ${!lost && html`<div class="cards">
      ${wrong.length > 0 && html`<section class="card">
        <h2>What is wrong</h2>
        <ul class="plain">${wrong.flatMap(({ tone, words, href }) => words.map((each) => html`
          <${Line} as="li" tone=${tone}>${each} ${href && html`<a href=${href}>${href === "#rooms" ? "Rooms" : "Set up"}</a>`}<//>`))}</ul>
      </section>`}
      <section class="card">
        <h2>Who is called</h2>
        <${Called} status=${status} />
        ${!status.heartbeat && html`<${Line} tone="warn">Nobody will know if the box dies: no outside check on it is set up.<//>`}
        ${unproven.length > 0 && html`<${Line} tone="warn">
          It has not been shown that a fall in ${listed(unproven)} is heard and answered. <a href="#setup">Set up</a>
        <//>`}
        ${myName.use() && html`<p class="soft">You answer as ${name(myName.get())}.</p>`}
      </section>
    </div>`}`;
}

/** For the morning after building work. It closes none that came after the question was asked. */
function ResolveAll({ alarms }) {
  const open = incidents(alarms);
  async function resolveAll() {
    const { room, id } = alarms.reduce((a, b) => (new Date(b.time) >= new Date(a.time) ? b : a));
    if (await confirm(`Resolve all ${open.length} alarms?`, "Do this only if you know that the resident is safe.", "Resolve all")) {
      await act(room, { command: "ack_all", id });
    }
  }
  return open.length >= MANY && html`<div class="row resolve-all"><${Button} onClick=${resolveAll}>Resolve them all<//></div>`;
}

const afterWords = ({ after_s }) => (after_s ? `after ${span(after_s)} with no answer` : "at once");

export function Called({ status: { contacts, broker } }) {
  const line = (works, who, how) => html`<${Line} as="li" tone=${works ? "good" : "bad"}>
    <strong>${who}</strong>, ${how}${!works && html`<small>Cannot be reached now.</small>`}
  <//>`;
  return html`<ul class="plain">
    ${contacts.toSorted((a, b) => a.after_s - b.after_s).map((each) => line(each.reachable, name(each.name), afterWords(each)))}
    ${broker !== null && line(broker, "Whoever watches the broker", "at once")}
    ${broker === null && !contacts.length && html`<${Line} as="li" tone="bad">Nobody. Ask whoever set up the box to add a contact.<//>`}
  </ul>`;
}
