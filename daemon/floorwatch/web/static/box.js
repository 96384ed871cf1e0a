// What the screens ask of the box.
import { post, request } from "./common/http.js";
import { myName } from "./common/login.js";
import { audio } from "./common/siren.js";
import { Button, html, shared, toast, useEffect, useRef, useState } from "./common/ui.js";
import { askName } from "./dialog.js";

export const hurried = shared(0);

/** While it is `needed`, the status is fetched several times a second, for a level that moves. */
export function useHurry(needed = true) {
  useEffect(() => {
    if (!needed) return;
    hurried.set(hurried.get() + 1);
    return () => hurried.set(hurried.get() - 1);
  }, [needed]);
}

/** Returns the box's words, or throws an error that is fit to show. The resident is never asked for a name. */
export async function send(room, command) {
  const byResident = ["cancel", "help"].includes(command.command);
  const by = myName.get() || (byResident ? undefined : await askName());
  return (await post("command", { room }, { ...command, by })).words;
}

/** Sends a command, and says how it went. Returns whether it was obeyed. */
export async function act(room, command, done) {
  try {
    await send(room, command);
    if (done) toast(done);
    return true;
  } catch (error) {
    toast(error.message, "bad");
    return false;
  }
}

export const roomName = (room) => room.state.room;
export const hasSensor = (room) => Object.keys(room.thresholds).length > 0;
export const openAlarms = (status) => status.rooms.flatMap((room) => room.state.alarms);

let playing;

/** Plays a sound from the box, in place of any other. It resolves to whether it was heard to its end. */
export async function play(path, room) {
  const context = audio();
  const buffer = await context.decodeAudioData(await request(`${path}/sound`, { room, by: myName.get() }));
  stopPlaying();
  const source = (playing = new AudioBufferSourceNode(context, { buffer }));
  source.connect(context.destination);
  source.start();
  await new Promise((ended) => {
    source.onended = ended;
    setTimeout(ended, 1000 * buffer.duration + 300); // with no loudspeaker, it would never end
  });
  return playing === source;
}

function stopPlaying() {
  playing?.stop();
  playing = null;
}

/** Plays the `paths` in turn, and calls `onPlay` with the index of each, and with null at the end. A second tap stops it. */
export function Play({ paths, room, onPlay, children = "Play", ...more }) {
  const [[busy, setBusy], turn] = [useState(false), useRef(0)];
  useEffect(() => () => turn.current++, []);
  async function playAll() {
    const mine = ++turn.current;
    setBusy(true);
    try {
      for (const [index, path] of paths.entries()) {
        onPlay?.(index);
        if (!(await play(path, room)) || turn.current !== mine) break;
      }
    } catch (error) {
      toast(error.status === undefined ? "This browser could not play it." : error.message, "bad");
    }
    onPlay?.(null);
    setBusy(false);
  }
  const press = () => (busy ? (turn.current++, stopPlaying()) : void playAll());
  return html`<${Button} icon=${busy ? "stop" : "play"} onClick=${press} ...${more}>${children}<//>`;
}
