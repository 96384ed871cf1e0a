// Asking the server, and following its state.
import { shared, useEffect, useState } from "./ui.js";
import { plain } from "./words.js";

const PATIENCE_MS = 15000;
const FOLLOW_PATIENCE_MS = 9000; // the server answers within five seconds, with or without news
const RETRY_MS = 1000;
const LEAST_GAP_MS = 250;

export const loggedOut = shared(false);
let serverAheadMs = 0;
const serverNow = () => Date.now() + serverAheadMs;

/** Its message is fit to show. `status` is 0 if no answer came, when nobody knows whether the request arrived. */
export class Failure extends Error {
  constructor(status, words) {
    super(words);
    this.status = status;
  }
}

export async function request(path, query = {}, { patience = PATIENCE_MS, giveUp = new AbortController(), ...options } = {}) {
  // The header asks for a plain 401, in place of the browser's own password box.
  const headers = { "X-Requested-With": "floorwatch", "Content-Type": "application/json" };
  const timer = setTimeout(() => giveUp.abort(), patience);
  let response, body;
  try {
    const url = `${location.origin}/api/${path}?${new URLSearchParams(query)}`;
    response = await fetch(url, { headers, signal: giveUp.signal, ...options });
    body = await response.arrayBuffer();
  } catch {
    throw new Failure(0, "There was no answer. Check the connection, and try again.");
  } finally {
    clearTimeout(timer);
  }
  if (response.ok) return body;
  if (response.status === 401) loggedOut.set(true);
  throw new Failure(response.status, plain(text(body), "That could not be done. Try again, or ask whoever set this up."));
}

const text = (bytes) => new TextDecoder().decode(bytes);
export const get = async (...what) => JSON.parse(text(await request(...what)));
export const post = (path, query, content) => get(path, query, { method: "POST", body: JSON.stringify(content) });

/**
 * Follows a JSON document that has `revision` and `time`. The server holds each request until the revision has moved
 * on, so news shows at once, in a hidden tab too, and a quiet page costs it almost nothing. With `hurry`, it is not
 * held. Returns `data`, the latest that came, and `lost`, which is true while that may be out of date.
 */
export function useLive(path, { hurry = false } = {}) {
  const [live, setLive] = useState({ data: null, lost: false });
  const [woken, wake] = useState();
  const out = loggedOut.use();
  useEffect(() => {
    function onVisible() {
      if (document.hidden) return;
      // A phone that wakes must not show what it knew before it slept as if it were true.
      setLive(({ data, lost }) => ({ data, lost: lost || (data && serverNow() - new Date(data.time) > FOLLOW_PATIENCE_MS) }));
      wake({});
    }
    document.addEventListener("visibilitychange", onVisible);
    return () => document.removeEventListener("visibilitychange", onVisible);
  }, []);
  useEffect(() => {
    let [stopped, after, giveUp] = [out, ""];
    async function follow() {
      while (!stopped) {
        const askedAt = performance.now();
        giveUp = new AbortController();
        const data = await get(path, { after }, { patience: FOLLOW_PATIENCE_MS, giveUp }).catch(() => null);
        if (stopped) return;
        if (data) serverAheadMs = new Date(data.time) - Date.now();
        setLive((before) => ({ data: data ?? before.data, lost: !data }));
        after = data && !(hurry && !document.hidden) ? data.revision : "";
        const restMs = data ? LEAST_GAP_MS - (performance.now() - askedAt) : RETRY_MS;
        // A hidden tab's timers may be a minute late, so it rests only when it has to.
        if (restMs > 0 && !(data && document.hidden)) await new Promise((done) => setTimeout(done, restMs));
      }
    }
    follow();
    return () => {
      stopped = true;
      giveUp?.abort(); // a browser has only six connections to the server
    };
  }, [path, hurry, out, woken]);
  return { ...live, lost: live.lost || out };
}

/** Fetches again whenever `again` changes, and keeps trying after a failure. Returns `data` and `failure`. */
export function useFetched(path, query, again) {
  const [[fetched, setFetched], [tries, setTries]] = [useState({}), useState(0)];
  const key = JSON.stringify([path, query]);
  useEffect(() => {
    let [current, timer] = [true];
    get(path, query).then(
      (data) => current && setFetched({ key, data }),
      (failure) => {
        if (!current) return;
        setFetched((before) => ({ ...(before.key === key && before), key, failure }));
        timer = setTimeout(() => setTries(tries + 1), 3 * RETRY_MS);
      },
    );
    return () => {
      current = false;
      clearTimeout(timer);
    };
  }, [key, again, tries]);
  return fetched.key === key ? fetched : {};
}

/** The server's time, since a phone's clock may differ. The component is redrawn every second. */
export function useNow() {
  const [, redraw] = useState();
  useEffect(() => {
    const timer = setInterval(() => redraw({}), 1000);
    return () => clearInterval(timer);
  }, []);
  return serverNow();
}
