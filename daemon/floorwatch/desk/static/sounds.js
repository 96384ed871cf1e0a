// When the desk makes a sound, besides the siren's own switch.
import { audio } from "./common/siren.js";
import { useEffect, useRef, useState } from "./common/ui.js";

const SILENCE_MS = 120_000;
const CHIMES_AFTER_MS = { inactive: 0, offline: 60_000, deaf: 60_000, uncalibrated: 60_000, unprotected: 60_000, unreadable: 60_000 };
const CHIMES_APART_MS = 60_000;

/** Silence holds only for those of `nodes` that ring now, so another flat rings at once. It tells nobody anything. */
export function useSilence(nodes, now) {
  const [silence, setSilence] = useState({ nodes: new Set(), until: 0 });
  for (const node of silence.nodes) if (now > silence.until || !nodes.includes(node)) silence.nodes.delete(node);
  const ringing = nodes.some((node) => !silence.nodes.has(node));
  return {
    ringing,
    until: !ringing && silence.nodes.size ? silence.until : null,
    begin: () => setSilence({ nodes: new Set(nodes), until: now + SILENCE_MS }),
  };
}

/** Two soft notes, once, for a trouble that has lasted. `flats` is null while they are not known. */
export function useChime(flats, now, soundOn) {
  const known = useRef({ troubles: new Map(), chimedAt: 0 }).current;
  useEffect(() => {
    if (!flats) return;
    const troubles = new Map();
    for (const flat of flats) {
      for (const { kind } of flat.troubles ?? []) {
        const key = `${flat.node}/${kind}`;
        if (kind in CHIMES_AFTER_MS) troubles.set(key, known.troubles.get(key) ?? { dueAt: now + CHIMES_AFTER_MS[kind] });
      }
    }
    known.troubles = troubles;
    const due = [...troubles.values()].filter((trouble) => now >= trouble.dueAt);
    if (due.length && soundOn && now - known.chimedAt > CHIMES_APART_MS) {
      for (const trouble of due) trouble.dueAt = Infinity;
      known.chimedAt = now;
      chime();
    }
  });
}

function chime() {
  const context = audio();
  [660, 880].forEach((frequency, index) => {
    const [tone, volume] = [new OscillatorNode(context, { frequency }), new GainNode(context, { gain: 0.4 })];
    const at = context.currentTime + 0.3 * index;
    volume.gain.setTargetAtTime(0, at, 0.2);
    tone.connect(volume).connect(context.destination);
    tone.start(at);
    tone.stop(at + 1.5);
  });
}
