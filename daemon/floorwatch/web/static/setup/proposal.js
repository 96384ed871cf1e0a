// What a step took, to be seen and heard. The yes is offered only for sounds that have been played.
import { Play, act } from "../box.js";
import { useFetched } from "../common/http.js";
import { Button, Line, html, useState } from "../common/ui.js";
import { plural, sentence } from "../common/words.js";
import { confirm } from "../dialog.js";

const FULL_DB = 60; // over the background: one scale for all, so that a footstep looks small beside a drop

export function Proposal({ room, progress: { proposal, step, place } }) {
  const { data, failure } = useFetched(`proposals/${proposal}`, { room });
  if (!data) return failure && html`<${Line} tone="bad">${failure.message}<//>`;
  const answers = {
    keep: (sounds) => act(room, { command: "keep", proposal, sounds, despite_doubts: true }),
    discard: () => act(room, { command: "discard", proposal }, "Nothing was kept."),
  };
  const props = { ...answers, room, step, place, sounds: data.sounds, path: (number) => `proposals/${proposal}/${number}` };
  return html`<${!data.sounds.length ? Nothing : step === "enroll_normal" ? Ordinary : Drop} ...${props} />`;
}

function Shape({ shape }) {
  const bar = (db, x) => `M${x + 0.5} ${-Math.min(db, FULL_DB) / 2 - 0.5}v${Math.min(db, FULL_DB) + 1}`;
  return html`<svg class="shape" viewBox="0 ${-FULL_DB / 2} ${shape.length} ${FULL_DB}" preserveAspectRatio="none" aria-hidden="true">
    <path d=${shape.map(bar).join("")} />
  </svg>`;
}

function Sound({ sound, type, checked, onChange, playing, children }) {
  return html`<li class="heard ${playing ? "playing" : ""}">
    <label>
      ${type && html`<input type=${type} name="sound" checked=${checked} onChange=${onChange} />`}
      <span>${sentence(sound.where).slice(0, -1)}<small>${sound.over_db} dB over the quiet</small></span>
    </label>
    <${Shape} shape=${sound.shape} />
    ${children}
    ${sound.doubts.map((words) => html`<${Line} tone="warn">${words}<//>`)}
  </li>`;
}

function Nothing({ step, place, keep, discard }) {
  return html`
    <${Line} tone="bad"><strong>No impact was heard.</strong> Check the cable and the level.<//>
    <div class="row"><${Button} kind="main big" onClick=${discard}>Try again<//></div>
    ${step === "check" && html`<div class="row"><${Button} onClick=${() => keep([])}>I did drop it: ${place} is not covered<//></div>`}`;
}

function Drop({ room, step, sounds, path, keep, discard }) {
  const [[chosen, choose], [played, setPlayed]] = [useState(0), useState([])];
  async function yes() {
    const { doubts } = sounds[chosen];
    const harm = step === "check" ? "Another sound would say nothing about this place." : "Teaching a wrong sound causes false alarms.";
    if (!doubts.length || (await confirm("Was it really the drop?", `${doubts.join(" ")} ${harm}`, "It was the drop"))) await keep([chosen]);
  }
  return html`
    <p><strong>Was this the drop?</strong> Play it to be sure. Nothing is kept until you say yes.</p>
    <ul class="plain">${sounds.map((sound, number) => html`
      <${Sound} sound=${number === chosen ? sound : { ...sound, doubts: [] }} type="radio" checked=${number === chosen} onChange=${() => choose(number)} />`)}</ul>
    <div class="row"><${Play} key=${chosen} kind=${played.includes(chosen) ? "big" : "main big"} room=${room} paths=${[path(chosen)]}
      onPlay=${(index) => index === 0 && setPlayed((before) => [...before, chosen])}>Play it<//></div>
    <div class="row even">
      <${Button} onClick=${discard}>No, try again<//>
      <${Button} kind=${sounds[chosen].doubts.length ? "" : "main"} disabled=${!played.includes(chosen)} onClick=${yes}>Yes, keep it<//>
    </div>
    ${step === "check" && html`<div class="row"><${Button} onClick=${() => keep([])}>It did not hear the drop<//></div>`}`;
}

function Ordinary({ room, sounds, path, keep, discard }) {
  const [ticked, setTicked] = useState(() => [...sounds.keys()].filter((number) => !sounds[number].doubts.length));
  const [[played, setPlayed], [playing, setPlaying]] = [useState([]), useState(null)];
  const toggle = (number) => () => setTicked(ticked.includes(number) ? ticked.filter((each) => each !== number) : [...ticked, number].sort((a, b) => a - b));
  const noting = (numbers) => (index) => {
    setPlaying(numbers[index] ?? null);
    if (index !== null) setPlayed((before) => [...before, numbers[index]]);
  };
  const unheard = ticked.filter((number) => !played.includes(number));
  return html`
    <p><strong>Are these all everyday sounds?</strong> Play them, and untick any that is not. Nothing is kept until you say yes.</p>
    <div class="row"><${Play} kind=${unheard.length ? "main big" : "big"} room=${room} disabled=${!ticked.length}
      paths=${(unheard.length ? unheard : ticked).map(path)} onPlay=${noting(unheard.length ? unheard : ticked)}>Play the ticked ones<//></div>
    <ul class="plain">${sounds.map((sound, number) => html`
      <${Sound} sound=${sound} type="checkbox" checked=${ticked.includes(number)} onChange=${toggle(number)} playing=${playing === number}>
        <${Play} room=${room} paths=${[path(number)]} onPlay=${noting([number])}><span class="unseen">Play the sound ${sound.where}</span><//>
      <//>`)}</ul>
    <p class="soft">${plural(ticked.length, "sound")} ticked, ${unheard.length} still to be played.</p>
    <div class="row even">
      <${Button} onClick=${discard}>No, try again<//>
      <${Button} kind="main" disabled=${!ticked.length || unheard.length > 0} onClick=${() => keep(ticked)}>Yes, keep them<//>
    </div>`;
}
