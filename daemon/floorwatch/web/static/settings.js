// Each room's sensitivity, with what each step would have done; the user's name; and the box's own reports.
import { hasSensor, roomName, send } from "./box.js";
import { useFetched } from "./common/http.js";
import { logOut } from "./common/login.js";
import { Button, Line, html, toast, useState } from "./common/ui.js";
import { plural, sentence } from "./common/words.js";
import { NameForm } from "./dialog.js";
import { Places } from "./setup/places.js";

const STEPS = [[2, "Highest"], [1, "Higher"], [0, "Normal"], [-1, "Lower"], [-2, "Lowest"]];

export function Settings({ status }) {
  const { data: session } = useFetched("session");
  const findings = status.rooms.flatMap(({ health }) => [...health.problems, ...health.notices].map((each) => `${health.room}: ${each.message}`));
  const failing = status.contacts.filter((each) => each.trouble).map((each) => `${each.name}: ${each.trouble}`);
  return html`<h1 class="unseen">Settings</h1>
    <div class="cards">
      ${status.rooms.filter(hasSensor).map((room) => html`<${Sensitivity} key=${roomName(room)} room=${room} />`)}
      <section class="card">
        <h2>You</h2>
        <${NameForm} action="Save" onSaved=${() => toast("Your name is saved on this phone.")} />
        ${session?.login && html`<div class="row"><${Button} onClick=${() => logOut().catch((error) => toast(error.message, "bad"))}>Log out<//></div>`}
      </section>
      <section class="card">
        <h2>This box</h2>
        <p><a href="#sheet">The sheet to print and leave in the flat</a></p>
        <details>
          <summary>For whoever maintains it</summary>
          <ul>${[...findings, ...failing].map((words) => html`<li>${sentence(words)}</li>`)}</ul>
          <p class="soft">${status.node}: floorwatch ${status.version}, model ${status.model}.</p>
        </details>
      </section>
    </div>`;
}

/** The mark shows only what the box says, so a step that failed to save never looks saved. */
function Sensitivity({ room }) {
  const name = roomName(room);
  const { data: outlook } = useFetched("outlook", { room: name });
  const [said, setSaid] = useState(null);
  async function choose(step, words) {
    try {
      await send(name, { command: "sensitivity", step });
      setSaid({ tone: "good", words: `Saved: ${words}.` });
    } catch (error) {
      setSaid({ tone: "bad", words: `${error.status === 0 ? "It may not have been saved" : "Not saved"}. ${error.message}` });
    }
  }
  return html`<section class="card" aria-label="Sensitivity in ${name}">
    <h2>Sensitivity in ${name}</h2>
    <p class="soft">A lower step misses more soft falls. Under each is what it would have done in the last week.</p>
    ${STEPS.map(([step, words]) => {
      const would = outlook?.steps.find((each) => each.step === step);
      return html`<${Button} kind="choice" aria-pressed=${step === room.sensitivity} onClick=${() => choose(step, words)}>
        <span>${words} <small>
          ${would ? `${plural(would.alarms, "alarm")}, ${would.false} of them false` : "…"}
          ${would?.missed > 0 && html`. <strong>${plural(would.missed, "real fall")} missed</strong>`}
        </small></span>
      <//>`;
    })}
    <div class="reply" role="status">${said && html`<${Line} tone=${said.tone}>${said.words}<//>`}</div>
    <${Places} room=${room} />
  </section>`;
}
