// Times, counts and the server's messages, as a tired person can read them.

const TECHNICAL = /[0-9a-f]{8}|errno|`|\w_\w|Internal Server Error/i;

export const plural = (count, noun, nouns = `${noun}s`) => `${count} ${count === 1 ? noun : nouns}`;
export const listed = (items) => new Intl.ListFormat("en-GB").format(items);
export const clock = (time) => new Date(time).toLocaleTimeString([], { timeStyle: "short" });
export const day = (time) => new Date(time).toLocaleDateString([], { dateStyle: "medium" });

/** The time, with the date unless it is today. */
export function when(time) {
  return day(time) === day(Date.now()) ? clock(time) : `${day(time)}, ${clock(time)}`;
}

export function span(seconds) {
  if (seconds < 60) return plural(Math.round(seconds), "second");
  if (seconds < 7200) return plural(Math.floor(seconds / 60), "minute");
  return seconds < 172800 ? plural(Math.floor(seconds / 3600), "hour") : plural(Math.floor(seconds / 86400), "day");
}

export function ago(time, now) {
  const seconds = (now - new Date(time)) / 1000;
  return seconds < 60 ? "just now" : `${span(seconds)} ago`;
}

export const secondsUntil = (time, now) => Math.max(0, Math.ceil((new Date(time) - now) / 1000));

export function sentence(words) {
  return words.replace(/^./u, (first) => first.toUpperCase()).replace(/[^.?!]$/u, "$&.");
}

/** The server's words, unless they are meant for a programmer. */
export function plain(words, otherwise) {
  if (/\.db\b/.test(words)) return "The box cannot use its storage, which may be full or damaged.";
  if (/ has the id /.test(words)) return "It is too late for that: this alarm was closed some time ago.";
  return words && !TECHNICAL.test(words) ? sentence(words) : otherwise;
}

/** What is wrong with a text that the server takes only so much of. It is never cut, which could split a character. */
export function tooLong(text, what, most = 200) {
  const over = [...text].length - most;
  return over > 0 ? `${what} is ${plural(over, "character")} too long.` : "";
}
