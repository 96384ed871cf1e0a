// The two questions that interrupt: "what is your name?", once, and "are you sure?" before a loss.
import { Form, myName, setMyName } from "./common/login.js";
import { Button, Field, html, shared, useLayoutEffect, useRef, useState } from "./common/ui.js";

const asked = shared(null);

function ask(Question, props) {
  return new Promise((answer) => asked.set({ Question, props, answer })).finally(() => asked.set(null));
}

/** Resolves to the name, or throws if the question was dismissed. */
export async function askName() {
  if (!(await ask(NameQuestion))) throw new Error("Nothing was sent. Tap again, and give your name.");
  return myName.get();
}

export const confirm = (question, words, action) => ask(Confirmation, { question, words, action });

export function NameForm({ action, onSaved }) {
  const [name, setName] = useState(myName.get());
  return html`<${Form} action=${action} submit=${() => (setMyName(name), onSaved?.())}>
    <${Field} label="Your name" value=${name} onInput=${setName} autocomplete="given-name" />
  <//>`;
}

function NameQuestion({ answer }) {
  return html`<h2 id="question">What is your name?</h2>
    <p class="soft">Others will see who answered. This phone asks only once.</p>
    <${NameForm} action="Continue" onSaved=${() => answer(true)} />
    <div class="row"><${Button} onClick=${() => answer(false)}>Go back<//></div>`;
}

function Confirmation({ question, words, action, answer }) {
  return html`<h2 id="question">${question}</h2>
    <p>${words}</p>
    <div class="row">
      <${Button} onClick=${() => answer(false)}>Go back<//>
      <${Button} kind="main" onClick=${() => answer(true)}>${action}<//>
    </div>`;
}

export function Dialog() {
  const [question, dialog] = [asked.use(), useRef()];
  useLayoutEffect(() => (question ? dialog.current.showModal() : dialog.current.close()), [question]);
  return html`<dialog ref=${dialog} class="card" aria-labelledby="question" onCancel=${() => question?.answer(false)}>
    ${question && html`<${question.Question} ...${question.props} answer=${question.answer} />`}
  </dialog>`;
}
