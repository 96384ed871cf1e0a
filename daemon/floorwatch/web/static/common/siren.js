// The page's sound. A browser allows it only after a tap, so the switch shows whether it would really be heard.
import { Icon, html, shared, stored, useEffect } from "./ui.js";

const wanted = shared(stored("sound") === "on");
const running = shared(false);
let context;

/** The page's one audio context. Call it from a tap, which lets it start. */
export function audio() {
  if (!context) {
    if (navigator.audioSession) navigator.audioSession.type = "playback"; // an iPhone's mute switch then leaves it alone
    context = new AudioContext();
    context.onstatechange = () => running.set(context.state === "running");
    context.onstatechange();
  }
  context.resume();
  return context;
}

/** Two tones in turn. The audio thread keeps their time, which a hidden tab's timers would not. Returns what stops it. */
function sound(volume) {
  const tone = new OscillatorNode(audio(), { type: "triangle", frequency: 800 });
  const turns = new OscillatorNode(context, { type: "square", frequency: 1.5 });
  turns.connect(new GainNode(context, { gain: 160 })).connect(tone.frequency);
  tone.connect(new GainNode(context, { gain: volume })).connect(context.destination);
  for (const each of [tone, turns]) each.start();
  return () => [tone, turns].forEach((each) => each.stop());
}

/** Whether an alarm would be heard. */
export const useSoundOn = () => [wanted.use(), running.use()].every(Boolean);

/** Sounds while `ringing`, once it has been turned on. */
export function SoundSwitch({ ringing }) {
  const on = useSoundOn();
  useEffect(() => (on && ringing ? sound(0.8) : undefined), [on, ringing]);
  function toggle() {
    wanted.set(stored("sound", on ? "" : "on") === "on");
    if (!on) setTimeout(sound(0.2), 500); // a sample
  }
  return html`<button type="button" class="sound" onClick=${toggle}>
    <${Icon} name=${on ? "sound" : "mute"} />${on ? "Sound on" : "Sound off"}
  </button>`;
}

// After a reload, any tap allows it again.
if (wanted.get()) audio();
addEventListener("click", (event) => wanted.get() && !event.target.closest(".sound") && audio());
