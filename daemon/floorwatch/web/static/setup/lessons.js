// What a room has been taught, to be played and removed.
import { Play, act } from "../box.js";
import { useFetched } from "../common/http.js";
import { Button, Line, html } from "../common/ui.js";
import { plural, when } from "../common/words.js";
import { confirm } from "../dialog.js";

const ORIGINS = { live: "taught here", label: "from an answer in the history" };

export function Lessons({ room, kind, revision }) {
  const { data, failure } = useFetched("lessons", { room }, revision);
  const lessons = data?.filter((lesson) => lesson.kind === kind).toReversed() ?? [];
  const remove = (lesson) => async () => {
    if (await confirm("Remove this lesson?", "The room forgets it, and its sound is deleted.", "Remove")) {
      await act(room, { command: "remove_lesson", id: lesson.id }, "The lesson is removed.");
    }
  };
  if (failure) return html`<${Line} tone="bad">The lessons cannot be read just now.<//>`;
  return lessons.length > 0 && html`<h2 class="sub">What it has learned</h2>
    <ul class="plain">${lessons.map((lesson) => html`<li class="item" key=${lesson.id}>
      <span>${plural(lesson.sounds, kind === "fall" ? "fall" : "sound")}
        <small>${when(lesson.time)}, ${Object.hasOwn(ORIGINS, lesson.origin) ? ORIGINS[lesson.origin] : `from ${lesson.origin}`}</small></span>
      <${Play} room=${room} paths=${[`lessons/${lesson.id}`]}><span class="unseen">Play</span><//>
      <${Button} onClick=${remove(lesson)}>Remove<//>
    </li>`)}</ul>`;
}
