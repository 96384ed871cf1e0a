// Commissioning a room, one step at a time.
import { button, clock, el, get, live, meter, plural, send } from "./parts.js";

const STEPS = [
  { title: "Check the level", words: "Put the sensor on the bare floor. Keep quiet, then walk past it. Change the card's gain until the advice is good." },
  { title: "Walk about", kind: "enroll_normal", seconds: 180, words: "Start, then do what is usual here: walk, sit down, shut doors and drawers, move a chair, drop a book." },
  { title: "Drop the dummy", kind: "enroll_fall", seconds: 60, words: "Nobody should fall. Start, then let a weighted dummy or a bag of 20 kg or more topple onto the floor, once, about two metres from the sensor." },
  { title: "What was learned", words: "These lessons shape every decision in this room." },
  { title: "Drop it again", kind: "check", seconds: 60, words: "These drops are not learned; they show what is covered. Do one at the far corner, and one on each rug or other floor covering." },
  { title: "Test the alarm", words: "Send a test, and have the person who would answer a real alarm acknowledge it from their phone." },
  { title: "Verdict", words: "" },
];
let [chosen, step] = [0, 0];

function listening(name, { kind, seconds }) {
  const place = el("input", { type: "text", maxLength: 60, value: "the far corner" });
  const part = live("div", ({ window, result, checks }) => [
    el("div.row", {}, window
      ? [button("Done", () => send(name, { command: "resume" }), ".main"), button("Cancel", () => send(name, { command: "resume", discard: true }))]
      : button("Start", () => send(name, { command: "listen", kind, seconds, place: place.value }), ".main")),
    window && el("p.warn", {}, `Listening until ${clock(window.until)}. Falls go out as tests. Wait two seconds after the last sound, then press Done.`),
    result?.kind === kind && el(result.ok ? "p.lines.good" : "p.lines.bad", { role: "status" }, result.words),
    kind === "check" && el("ul", {}, checks.map((check) => el(check.found ? "li" : "li.bad", {}, `${check.place}: ${check.found ? "found" : "missed"}`))),
  ]);
  const level = meter();
  return {
    nodes: [kind === "check" && el("label", {}, "Where?", place), part, level],
    show(room) {
      part.show({ window: room.state.window, result: room.result, checks: room.commissioning.checks });
      level.show(room);
    },
  };
}

function fetched(path, room, draw) {
  const node = el("div", {});
  get(path, { room }).then((data) => node.append(draw(data)), (error) => node.append(el("p.bad", {}, error.message)));
  return node;
}

function lessonList(lessons) {
  const count = (kind) => lessons.filter((lesson) => lesson.kind === kind).reduce((sum, lesson) => sum + lesson.sounds, 0);
  return el("ul", {},
    el(count("fall") ? "li" : "li.bad", {}, `${plural(count("fall"), "fall")}. Each is also learned in varied copies: faster, slower, duller and sharper.`),
    el("li", {}, `${plural(count("normal"), "ordinary sound")}. Only the loudest are kept, and those that could be mistaken for a fall.`),
  );
}

function weekly({ weekly, listened_days }) {
  return el("p", {}, weekly
    ? `Measured over ${Math.floor(listened_days)} days: ${weekly.false.toFixed(1)} false alarms a week, and ${weekly.unlabelled.toFixed(1)} alarms a week that nobody has labelled.`
    : "False alarms a week will show here after three days of listening.");
}

function body(name) {
  if (STEPS[step].kind) return listening(name, STEPS[step]);
  if (step === 0) {
    const level = meter();
    return { nodes: [level], show: level.show };
  }
  if (step === 3) {
    const threshold = live("p", (value) => `An alarm needs a score of ${value.toFixed(2)} here.`);
    return { nodes: [fetched("lessons", name, lessonList), threshold], show: (room) => threshold.show(room.threshold) };
  }
  if (step === 5) {
    const answer = live("div", (by) => (by ? el("p.good", {}, `Acknowledged by ${by}.`) : el("p.soft", {}, "Not acknowledged yet.")));
    const test = el("div.row", {}, button("Send a test alarm", () => send(name, { command: "test" }), ".main"));
    return { nodes: [test, answer], show: (room) => answer.show(room.commissioning.test_answered_by) };
  }
  const verdict = live("div", ({ ready, verdict }) => [
    el("p", {}, el(ready ? "strong.good" : "strong.bad", {}, ready ? "This room is ready." : "This room is not ready.")),
    el("ul", {}, verdict.map((words) => el("li", {}, words))),
  ]);
  return { nodes: [verdict, fetched("outlook", name, weekly)], show: ({ ready, verdict: words }) => verdict.show({ ready, verdict: words }) };
}

export function setupScreen(status) {
  const card = el("section.card", {});
  let part;
  if (chosen >= status.rooms.length) chosen = 0;

  function draw(newStep) {
    step = newStep;
    part = body(status.rooms[chosen].state.room);
    const title = el("h2", { tabIndex: -1 }, STEPS[step].title);
    card.replaceChildren(el("div", {},
      el("div.head", {}, title, el("strong.soft", {}, `${step + 1} of ${STEPS.length}`)),
      el("p", {}, STEPS[step].words),
      part.nodes,
      el("div.row", {}, step > 0 && button("Back", () => draw(step - 1)), step < STEPS.length - 1 && button("Next", () => draw(step + 1))),
    ));
    part.show(status.rooms[chosen]);
    title.focus({ preventScroll: true });
  }

  const rooms = el("select", { ariaLabel: "Room", onchange() { chosen = rooms.selectedIndex; draw(0); } },
    status.rooms.map((room, index) => el("option", { selected: index === chosen }, room.state.room)));
  draw(step);
  return {
    nodes: [el("div.row", {}, rooms), card],
    show(fresh) {
      status = fresh;
      part.show(status.rooms[chosen]);
    },
  };
}
