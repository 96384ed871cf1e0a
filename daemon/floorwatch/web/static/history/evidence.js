// Why a sound scored as it did.
import { useFetched } from "../common/http.js";
import { html, useEffect, useRef } from "../common/ui.js";
import { listed } from "../common/words.js";

const DEPTH_DB = 55;

export function Evidence({ event }) {
  const likenesses = event.nearest.map(({ label, taught }) => `${label === "normal" ? "ordinary sound" : label.replaceAll("_", " ")}${taught ? " (taught here)" : ""}`);
  return html`
    ${event.clip && html`<${Spectrogram} id=${event.id} />`}
    <p>It scored ${event.score.toFixed(2)}, where 1 is most like a fall.</p>
    ${likenesses.length > 0 && html`<p>The sounds most like it: ${listed([...new Set(likenesses)])}.</p>`}`;
}

function Spectrogram({ id }) {
  const [{ data: frames }, canvas] = [useFetched(`events/${id}/spectrogram`), useRef()];
  useEffect(() => {
    if (!frames) return;
    [canvas.current.width, canvas.current.height] = [frames.length, frames[0].length];
    const context = canvas.current.getContext("2d");
    frames.forEach((bands, x) =>
      bands.forEach((db, band) => {
        const heat = Math.max(0, 1 + db / DEPTH_DB);
        context.fillStyle = `hsl(${270 + 145 * heat} 85% ${3 + 72 * heat ** 1.3}%)`;
        context.fillRect(x, bands.length - 1 - band, 1, 1);
      }),
    );
  }, [frames]);
  return html`<canvas ref=${canvas} role="img" aria-label="Picture of the sound: time to the right, pitch upwards"></canvas>`;
}
