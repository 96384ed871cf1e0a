// Alarms that were closed lately: by whom, with what notes, and a way to take a mistake back.
import { flatLink, send } from "./calls.js";
import { CLOSED_AS, who } from "./common/alarms.js";
import { Button, html, name, toast, useState } from "./common/ui.js";
import { clock, tooLong, when } from "./common/words.js";
import { Some } from "./troubles.js";

export function ClosedList({ flats }) {
  const closed = flats.flatMap((flat) => (flat.closed ?? []).map((closing) => ({ flat, closing })));
  closed.sort((a, b) => b.closing.time - a.closing.time);
  return html`<section class="card" aria-labelledby="closed">
    <h2 id="closed">Closed in the last hour</h2>
    ${!closed.length && html`<p class="soft">None.</p>`}
    <${Some} most=${4} items=${closed.map((each) => html`<${Closing} key="${each.flat.node}/${each.closing.id}" ...${each} mayReopen />`)} />
  </section>`;
}

export function Closing({ flat, closing, mayReopen = false }) {
  const undo = closing.outcome === "false_alarm" ? { command: "label", label: "undo" } : { command: "reopen" };
  const reopen = () => send(flat, closing, undo).then(
    () => toast(`The alarm in ${flat.node} is open again.`),
    (error) => toast(error.message, "bad"),
  );
  return html`<li class="closing">
    <div>
      <a href=${flatLink(flat)}>${name(flat.node)}</a>, ${name(closing.room)}
      <p>${CLOSED_AS[closing.outcome]} by ${who(closing.by)}, ${when(closing.time)}.</p>
      <${Notes} flat=${flat} alarm=${closing} notes=${closing.notes} />
    </div>
    ${mayReopen && html`<${Button} onClick=${reopen}>Reopen<//>`}
  </li>`;
}

/** For the write-up after a visit. */
function Notes({ flat, alarm, notes = [] }) {
  const [text, setText] = useState(null);
  async function add(event) {
    event.preventDefault();
    try {
      const fault = tooLong(text.trim(), "The note");
      if (fault) throw new Error(fault);
      setText(null);
      if (text.trim()) await send(flat, alarm, { command: "note", note: text.trim() });
    } catch (error) {
      setText(text);
      toast(error.message, "bad");
    }
  }
  return html`<div class="notes">
    <ul class="plain">
      ${notes.map((note) => html`<li><span class="soft">${clock(note.time)} ${who(note.by)}:</span> <bdi>${note.text}</bdi></li>`)}
    </ul>
    ${text === null
      ? html`<${Button} kind="quiet" onClick=${() => setText("")}>Add a note<//>`
      : html`<form onSubmit=${add}>
          <input type="text" dir="auto" aria-label="New note" autocomplete="off" value=${text} ref=${focus} onInput=${(event) => setText(event.target.value)} />
          <button>Save</button>
        </form>`}
  </div>`;
}

const focus = (input) => input && queueMicrotask(() => input.focus());
