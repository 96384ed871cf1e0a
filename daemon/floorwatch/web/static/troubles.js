// Everything that is wrong in the flat, in a carer's words. The bar and the screens all take it from here.
import { openAlarms, roomName } from "./box.js";
import { incidents, isTaken, rings } from "./common/alarms.js";
import { clock, listed, plural, when } from "./common/words.js";

const LOST_RINGS_MS = 60_000; // longer than a restart
const DEAF = {
  dead_sensor: "The sensor gives no signal. Check its cable.",
  clipping: "The sensor is overloaded. Check its cable, or lower the gain.",
  drowned: "A fall would be drowned out. Turn off the sensor's automatic gain, or the noise beside it.",
  lost_audio: "Sound keeps being lost. Check the plugs and the power supply.",
  detector_failed: "The box has an internal fault.",
  not_configured: "This room no longer has a sensor.",
};
const NOTICES = {
  card_unstable: "A sensor keeps dropping out. Check its plug.",
  footsteps_faint: "Footsteps have been faint for days. Is the sensor still on the bare floor?",
  enrolment_mismatch: "A room sounds unlike the one that it was taught in. Set it up again.",
  disk: "The box cannot save its history. Alarms still go out.",
  history_damaged: "The history was damaged, and has begun anew.",
  clock_jumped: "The box's clock jumped, so earlier times may be wrong.",
  duplicate_node: "Another box uses this flat's name.",
  heartbeat: "The outside check on this box cannot be reached.",
  speaker: "The speaker does not work, so help is called with no wait.",
  contact_answers: "Answers from a contact's phone may not arrive.",
  gain: "A sensor's gain could not be set.",
  output_failed: "The box has an internal fault.",
};

export const whyDeaf = (room) => DEAF[room.health.problems[0]?.code] ?? "No sound comes from the sensor. Check that it is plugged in.";

/** The gravest first. `chip` is a few words for the bar, `words` says it whole, and `href` is where to mend it. */
export function troubles({ rooms, reasons, activity, contacts, broker }) {
  const found = [];
  const add = (tone, chip, words, href) => found.push({ tone, chip, words, href });
  const those = (code) => rooms.filter((room) => reasons.some((reason) => reason.code === code && reason.room === roomName(room)));
  const has = (code) => reasons.some((reason) => reason.code === code);
  const which = (some) => (some.length === 1 && roomName(some[0]).length <= 10 ? roomName(some[0]) : plural(some.length, "room"));
  const [deaf, untaught, paused] = ["deaf", "uncalibrated", "paused"].map(those);

  if (activity.inactive) {
    const since = activity.last_movement ? `since ${when(activity.last_movement)}` : "for a long time";
    add("bad", "No movement", [`Nobody has been heard moving ${since}. Check on them.`]);
  }
  if (has("nobody_to_wake")) add("bad", "Nobody to wake", ["An alarm would wake nobody: no contact is set up."]);
  if (has("unreachable")) add("bad", "Can reach nobody", ["An alarm would reach nobody now. Check the flat's internet connection."]);
  if (deaf.length) add("bad", `Deaf: ${which(deaf)}`, deaf.map((room) => `A fall in ${roomName(room)} would not be heard. ${whyDeaf(room)}`));
  if (untaught.length) add("bad", "Lessons lost", untaught.map((room) => `Falls in ${roomName(room)} may be missed: it has lost what it was taught.`), "#setup");
  if (paused.length) {
    const why = (room) => (room.state.window.kind === "pause" ? "paused" : "being set up");
    const words = (room) => `A fall in ${roomName(room)} calls nobody until ${clock(room.state.window.until)}: it is ${why(room)}.`;
    add("warn", `Paused: ${which(paused)}`, paused.map(words), "#rooms");
  }
  if (!has("unreachable")) {
    const failing = [...contacts.filter((contact) => contact.trouble).map((contact) => contact.name), ...(broker === false ? ["the broker"] : [])];
    if (failing.length) add("warn", "A contact fails", [`An alarm would not reach ${listed(failing)} now. The others would still be called.`]);
  }
  if (activity.away) add("warn", "Away", ["The resident is marked as away, so a long stillness is not reported. Falls still are."], "#rooms");
  const gaps = rooms.filter((room) => Object.values(room.coverage).includes("missed"));
  const missed = (room) => Object.keys(room.coverage).filter((place) => room.coverage[place] === "missed");
  if (gaps.length) add("warn", "Not all covered", gaps.map((room) => `In ${roomName(room)}, a fall may be missed at ${listed(missed(room))}.`), "#setup");
  const notices = new Set(rooms.flatMap((room) => room.health.notices.map((notice) => NOTICES[notice.code])).filter(Boolean));
  if (notices.size) add("warn", "Needs a look", [...notices]);
  return found;
}

/** What the bar says. It is green only while the box answers, and says that a fall now would wake someone. */
export function summary(status, { lost, out, now }) {
  const open = status ? incidents(openAlarms(status)) : [];
  const of = (...kinds) => open.filter((incident) => kinds.includes(incident.kind));
  const [real, inPause, tests] = [of("fall", "help"), of("paused"), of("test", "drop")];
  const unlisted = status?.rooms.some(({ state }) => state.open_count > state.alarms.length);
  const count = `${unlisted ? "Over " : ""}${plural(real.length, of("help").length ? "alarm" : "fall")} open`;
  const ringing = open.some((incident) => rings(incident, now));
  if (lost) {
    const detail = out ? "This page shows no alarms until you do." : "It may not be listening. This page is out of date.";
    const headline = out ? "Log in" : "Box not answering";
    const silentMs = status ? now - new Date(status.time) : 0;
    return { tone: "unknown", headline, detail: real.length ? `${count} at the last contact. ${detail}` : detail, ringing: ringing || silentMs > LOST_RINGS_MS };
  }
  if (!status) return { tone: "unknown", headline: "Connecting" };

  const wrong = troubles(status);
  const chips = wrong.map((trouble) => trouble.chip);
  if (tests.length) chips.push(`${plural(tests.length, "test")} open`);
  if (real.length) {
    if (inPause.length) chips.unshift("Fall in a pause");
    const rooms = [...new Set(real.flatMap((each) => each.rooms))];
    const coming = real.every((each) => isTaken(each, now)) ? "Someone is on the way." : "Tap here to answer.";
    const detail = `In ${rooms.length > 2 ? plural(rooms.length, "room") : listed(rooms)}. ${coming}`;
    return { tone: "alarm", headline: count, chips, detail, ringing };
  }
  if (inPause.length) return { tone: "alarm", headline: `${plural(inPause.length, "fall")} in a pause`, chips: ["Nobody called", ...chips], ringing };
  const tone = wrong.some((trouble) => trouble.tone === "bad") ? "bad" : wrong.length || !status.protected ? "warn" : "good";
  const headline = status.activity.inactive ? "Check on them" : status.protected ? "Protected" : "Not protected";
  return { tone, headline, chips, detail: `${status.node}: every room is listening, and a fall would call for help.` };
}
