// Open alarms, one card a flat. Those that nobody has answered come first, the longest wait at the front.
import { AlarmCard, headingOf, incidents, who } from "./common/alarms.js";
import { post } from "./common/http.js";
import { Button, Line, html, toast, useRef } from "./common/ui.js";
import { ago, clock, listed, plural } from "./common/words.js";

const KEEPS_PLACE_MS = 8000; // after an answer, so that whoever gave it sees that it worked
const CLOSED_SHOWN_MS = 30_000; // and then it is among the closed ones
// A newer alarm gets new buttons, which take no tap that was meant for the old one. In a storm they would never settle.
const STORM = 5;

export const send = (flat, { room, id }, command) => post("answer", {}, { node: flat.node, room, id, ...command });
export const flatLink = (flat) => `#${new URLSearchParams({ flat: flat.node })}`;

/** A fall in a pause rings too: it has called nobody else. */
export function isRinging({ call }, now) {
  return Boolean(call) && (!call.alarms[0].test || call.alarms[0].why_test === "pause") && now >= (call.answered_until ?? 0);
}

export function Calls({ flats, now, blind }) {
  const cards = useRef(new Map()).current;
  for (const flat of flats) {
    const card = cards.get(flat.node);
    if (flat.call) cards.set(flat.node, { flat, call: flat.call, openAt: now, rangAt: isRinging(flat, now) ? now : card?.rangAt });
    else if (card) card.flat = flat;
  }
  for (const [node, { openAt }] of cards) if (now - openAt > CLOSED_SHOWN_MS) cards.delete(node);
  const rank = ({ call, rangAt, openAt }) => (now - rangAt < KEEPS_PLACE_MS ? 0 : call.real && now - openAt < KEEPS_PLACE_MS ? 2 : 4) + !call.real;
  return html`<div class="cards calls">
    ${[...cards.values()].sort((a, b) => rank(a) - rank(b) || a.call.since - b.call.since).map(({ flat, call, openAt }) => html`
      <${Call} key=${flat.node} flat=${flat} call=${call} open=${openAt === now} now=${now} blind=${blind} />`)}
  </div>`;
}

function Call({ flat, call, open, now, blind }) {
  const incident = { ...incidents(call.alarms)[0], notes: call.notes };
  const offline = flat.troubles?.find((trouble) => trouble.kind === "offline");
  const closing = flat.closed?.find((each) => call.alarms.some((alarm) => alarm.id === each.id));
  const closeAll = () => send(flat, call.newest, { command: "ack_all" }).catch((error) => toast(error.message, "bad"));
  return html`<div class="call ${isRinging(flat, now) ? "ringing" : "answered"}">
    <${AlarmCard} key=${call.earlier < STORM ? incident.key : "storm"} incident=${incident} open=${open} closing=${closing} now=${now} lost=${blind || Boolean(offline)}
      heading=${headingOf(incident, `${flat.node}, ${listed(incident.rooms)}`)} send=${(alarm, command) => send(flat, alarm, command)}>
      ${flat.about && html`<p class="about" dir="auto">${flat.about}</p>`}
      <div class="more">
        ${open && offline && html`<${Line} tone="bad">The box is offline${offline.since && ` since ${clock(offline.since)}`}.<//>`}
        ${open && call.unconfirmed && html`<${Unconfirmed} ...${call.unconfirmed} />`}
        ${open && call.earlier > 0 && html`<${Line} tone="warn">
          ${plural(call.earlier, "earlier alarm is", "earlier alarms are")} open here too, the first ${ago(call.since, now)}.
          <div class="row"><${Button} onClick=${closeAll}>Resolve them all<//></div>
        <//>`}
      </div>
    <//>
  </div>`;
}

function Unconfirmed({ closes, by, time }) {
  return html`<${Line} tone="warn">
    ${who(by ?? "MQTT")} ${closes ? "closed this" : "took this"} at ${clock(time)}, but the box has not confirmed it.
  <//>`;
}
