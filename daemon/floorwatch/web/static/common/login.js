// Who is using the page: the login, and the name that goes with everything they do.
import { loggedOut, post } from "./http.js";
import { Field, Line, html, shared, stored, useState } from "./ui.js";
import { tooLong } from "./words.js";

export const myName = shared(stored("name"));

/** Throws an error that is fit to show. */
export function setMyName(text) {
  const fault = text.trim() ? tooLong(text.trim(), "That name", 100) : "Type your name.";
  if (fault) throw new Error(fault);
  myName.set(stored("name", text.trim()));
}

export async function logOut() {
  await post("logout", {}, {});
  loggedOut.set(true);
}

/** A form whose `submit` may throw an error, which is shown in it. */
export function Form({ submit, action, children }) {
  const [fault, setFault] = useState("");
  async function onSubmit(event) {
    event.preventDefault();
    try {
      await submit();
      setFault("");
    } catch (error) {
      setFault(error.message);
    }
  }
  return html`<form onSubmit=${onSubmit}>
    ${children}
    <div class="row"><button class="main">${action}</button></div>
    <div role="alert">${fault && html`<${Line} tone="bad">${fault}<//>`}</div>
  </form>`;
}

/** Show it in place of the screen while `loggedOut`. */
export function Login({ words = "Your name shows others who answered an alarm." }) {
  const [[name, setName], [password, setPassword]] = [useState(myName.get()), useState("")];
  async function submit() {
    setMyName(name);
    await post("login", {}, { name: myName.get(), password });
    loggedOut.set(false);
  }
  return html`<section class="card narrow">
    <h1>Log in</h1>
    <p class="soft">${words}</p>
    <${Form} submit=${submit} action="Log in">
      <${Field} label="Your name" value=${name} onInput=${setName} autocomplete="username" />
      <${Field} label="Password" type="password" value=${password} onInput=${setPassword} autocomplete="current-password" />
    <//>
  </section>`;
}
