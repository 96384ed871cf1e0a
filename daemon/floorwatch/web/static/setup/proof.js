// The last two steps: that a person answers, and the verdict on the room.
import { act, roomName } from "../box.js";
import { who } from "../common/alarms.js";
import { useFetched } from "../common/http.js";
import { Button, Line, html, name } from "../common/ui.js";
import { when } from "../common/words.js";
import { Places } from "./places.js";

function Answered({ room }) {
  return room.test_passed
    ? html`<${Line} tone="good">A test alarm was answered by ${who(room.commissioning.test_answered_by)}.<//>`
    : html`<${Line} tone="warn">No contact or subscriber has answered a test alarm.<//>`;
}

function testState({ test_answered, test_delivered, trouble, can_answer }) {
  if (trouble) return ["bad", "cannot be reached now"];
  if (test_answered) return ["good", `answered at ${when(test_answered)}`];
  if (!test_delivered) return ["unknown", "has had no test"];
  return ["warn", `was sent one at ${when(test_delivered)}, ${can_answer ? "and has not answered" : "but has no button to answer with"}`];
}

export function Test({ status, room }) {
  const test = (loud) => () => act(roomName(room), { command: "test", loud }, "The test is on its way.");
  if (!status.contacts.length && status.broker === null) {
    return html`<${Line} tone="bad">There is nobody to send a test to. Add a contact to the box's config, and restart it.<//>`;
  }
  return html`
    <ol>
      <li>Ask whoever will answer alarms to silence their phone, as at night.</li>
      <li>Send the test. It rings like a fall, and says that it is a test.</li>
      <li>They answer it on their own phone. An answer on this page does not count.</li>
    </ol>
    <div class="row"><${Button} kind=${room.test_passed ? "big" : "main big"} onClick=${test(true)}>Send a loud test<//></div>
    <div class="row"><${Button} onClick=${test(false)}>Send a quiet test<//></div>
    <div role="status"><${Answered} room=${room} /></div>
    <ul class="plain">${status.contacts.map((contact) => {
      const [tone, words] = testState(contact);
      return html`<${Line} as="li" tone=${tone}><strong>${name(contact.name)}</strong> ${words}.<//>`;
    })}</ul>`;
}

/** What has and has not been shown in a room. */
export function Findings({ room }) {
  return html`
    ${!room.enrolled && html`<${Line} tone="warn">It has not been taught a drop.<//>`}
    ${!room.commissioning.checks.length && html`<${Line} tone="warn">No place has been checked.<//>`}
    <${Places} room=${room} />
    <${Answered} room=${room} />`;
}

export function Verdict({ room }) {
  const weekly = useFetched("outlook", { room: roomName(room) }).data?.weekly;
  return html`
    <div class="verdict"><${Line} tone=${room.ready ? "good" : "bad"}>This room is ${room.ready ? "ready" : "not ready"}.<//></div>
    ${!room.protected && html`<${Line} tone="bad">It is not protected now. <a href="#now">See why</a><//>`}
    <${Findings} room=${room} />
    <p class="soft">Places that were not checked are unknown. ${weekly
      ? `A week here brings ${weekly.false.toFixed(1)} false alarms, and ${weekly.unlabelled.toFixed(1)} alarms that nobody has explained.`
      : "False alarms a week will show here after three days."}</p>
    <div class="row"><a class="button main big" href="#sheet">The sheet for the flat</a></div>`;
}
