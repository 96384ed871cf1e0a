// Alarms and near misses. The list only grows while it is open: a card that has been answered stays where it is.
import { roomName } from "../box.js";
import { get } from "../common/http.js";
import { Button, Line, html, useEffect, useRef, useState } from "../common/ui.js";
import { EventCard } from "./event.js";

const VIEWS = { alarms: "Alarms", review: "To review", all: "Everything" };
const EMPTY = { alarms: "There has been no alarm.", review: "Nothing is waiting to be reviewed.", all: "Nothing has been heard that was like a fall." };
const RETRY_MS = 3000;
const REFRESHED = 100; // the most cards that the box brings up to date at a time

export function History({ status, lost, query }) {
  const view = Object.hasOwn(VIEWS, query.show) ? query.show : "alarms";
  return html`<h1 class="unseen">History</h1>
    <nav class="views" aria-label="Which events">
      ${Object.entries(VIEWS).map(([key, words]) => html`<a href="#history?show=${key}" aria-current=${key === view ? "true" : null}>${words}</a>`)}
    </nav>
    ${view === "review" && html`<p class="soft">Sounds that nobody has explained, the likeliest falls first. Each answer teaches the room.</p>`}
    <${Events} key=${view} view=${view} revision=${status.revision} lost=${lost} rooms=${status.rooms.map(roomName)} />`;
}

/** The shown list, with a fresh first page and fresh copies of others. */
function refreshed(shown, view, { events, also, more }) {
  const fresh = new Map([...events, ...also].map((event) => [event.id, event]));
  const known = new Set(shown?.events.map((event) => event.id));
  const added = events.filter((event) => !known.has(event.id));
  const kept = shown?.events.map((event) => fresh.get(event.id) ?? event) ?? [];
  if (view === "review" && kept.length) {
    // While there is more, those that merely move up into the first page wait for the button.
    const clearer = (event) => !shown.more || event.clarity < shown.last.clarity;
    return { ...shown, events: [...kept, ...added.filter(clearer)], more: shown.more || (more && added.length > 0) };
  }
  if (added.length === events.length) return { events, more, last: events.at(-1) }; // nothing joins the two
  return { ...shown, events: [...added, ...kept] };
}

function Events({ view, revision, lost, rooms }) {
  const [[shown, setShown], [failure, setFailure], [turn, setTurn]] = [useState(null), useState(null), useState(0)];
  const touched = useRef([]);
  const refresh = (id) => {
    if (id) touched.current = [id, ...touched.current.slice(0, 9)];
    setTurn((before) => before + 1);
  };
  useEffect(() => {
    let [current, timer] = [true];
    const ids = shown?.events.toSorted((a, b) => b.open - a.open).map((event) => event.id) ?? [];
    get("events", { show: view, also: [...new Set([...touched.current, ...ids])].slice(0, REFRESHED).join(" ") }).then(
      (page) => current && (setShown((before) => refreshed(before, view, page)), setFailure(null)),
      (error) => current && (setFailure(error), (timer = setTimeout(refresh, RETRY_MS))),
    );
    return () => ((current = false), clearTimeout(timer));
  }, [revision, lost, turn]);

  async function showMore() {
    try {
      const { events, more } = await get("events", { show: view, before: shown.last.number });
      setShown((before) => {
        const known = new Set(before.events.map((event) => event.id));
        return { events: [...before.events, ...events.filter((event) => !known.has(event.id))], more, last: events.at(-1) };
      });
    } catch (error) {
      setFailure(error);
      setTimeout(refresh, RETRY_MS);
    }
  }

  return html`
    <div class="cards">${shown?.events.map((event) => html`<${EventCard} key=${event.id} event=${event} rooms=${rooms} changed=${() => refresh(event.id)} />`)}</div>
    <div role="status">${failure && html`<${Line} tone="bad">The history cannot be read just now. Trying again.<//>`}</div>
    ${shown?.events.length === 0 && html`<p class="card soft">${EMPTY[view]}</p>`}
    ${shown?.more && html`<div class="row" key=${shown.last.id}><${Button} onClick=${showMore}>${view === "review" ? "Show more" : "Show older"}<//></div>`}`;
}
