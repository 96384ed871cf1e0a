// The box's page: the bar, one screen, and the tabs. The address says which screen, so a reload keeps it.
import { hurried } from "./box.js";
import { Bar } from "./common/bar.js";
import { loggedOut, useLive, useNow } from "./common/http.js";
import { Login } from "./common/login.js";
import { Icon, Line, Toast, html, render, shared, useErrorBoundary, useLayoutEffect, useRef } from "./common/ui.js";
import { Dialog } from "./dialog.js";
import { History } from "./history/history.js";
import { Now } from "./now.js";
import { Rooms } from "./rooms.js";
import { Settings } from "./settings.js";
import { Setup } from "./setup/setup.js";
import { Sheet } from "./setup/sheet.js";
import { summary } from "./troubles.js";

const SCREENS = { now: Now, rooms: Rooms, history: History, setup: Setup, sheet: Sheet, settings: Settings };
const TABS = [["now", "Now", "bell"], ["rooms", "Rooms", "rooms"], ["history", "History", "history"], ["setup", "Set up", "setup"], ["settings", "Settings", "settings"]];
const address = shared(location.hash);
addEventListener("hashchange", () => address.set(location.hash));

function FlatBar({ status, lost, out }) {
  return html`<${Bar} ...${summary(status, { lost, out, now: useNow() })} title=${status?.node ?? "floorwatch"} href="#now" />`;
}

/** A fault in one part must neither stop the others nor leave old news on show. */
function Fenced({ children, otherwise }) {
  const [error] = useErrorBoundary((error) => reportError(error));
  return error ? otherwise : children;
}

function App() {
  const { data: status, lost } = useLive("status", { hurry: hurried.use() > 0 });
  const [out, hash, main] = [loggedOut.use(), address.use(), useRef()];
  const [path, query] = hash.slice(1).split("?");
  const screen = Object.hasOwn(SCREENS, path) ? path : "now";
  useLayoutEffect(() => {
    scrollTo(0, 0);
    if (hash && screen !== "history") main.current.focus({ preventScroll: true });
  }, [hash]);
  const firstVersion = useRef();
  firstVersion.current ??= status?.version;
  if (status?.version !== firstVersion.current) location.reload(); // the box was upgraded, and this page with it

  let content = html`<h1 class="unseen">floorwatch</h1>${lost && html`<${Line} tone="bad">The box does not answer. Trying again.<//>`}`;
  if (out) content = html`<${Login} />`;
  else if (status) content = html`<${SCREENS[screen]} status=${status} lost=${lost} query=${Object.fromEntries(new URLSearchParams(query))} />`;
  const current = screen === "sheet" ? "setup" : screen;
  return html`
    <${Fenced} otherwise=${html`<${Bar} tone="unknown" headline="Reload this page" detail="It has failed." title="floorwatch" />`}>
      <${FlatBar} status=${status} lost=${lost} out=${out} />
    <//>
    <main ref=${main} tabindex="-1">
      <${Fenced} key=${screen} otherwise=${html`<${Line} tone="bad">This screen has failed. Reload the page.<//>`}>${content}<//>
      <${Toast} />
    </main>
    ${!out && html`<nav class="tabs" aria-label="Screens">
      ${TABS.map(([tab, words, icon]) => html`<a href="#${tab}" aria-current=${tab === current ? "page" : null}><${Icon} name=${icon} />${words}</a>`)}
    </nav>`}
    <${Dialog} />`;
}

render(html`<${App} />`, document.getElementById("app"));
