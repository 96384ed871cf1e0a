// The bar that stays on every screen. Its height is the same in every state, so that news moves nothing.
import { SoundSwitch } from "./siren.js";
import { Icon, html, useEffect } from "./ui.js";

const ICONS = { alarm: "bell", bad: "bad", warn: "warn", good: "good", unknown: "unknown" };

function showFirstAlarm() {
  scrollTo(0, 0);
  document.querySelector("article.alarm:not(.closed)")?.scrollIntoView();
}

/**
 * `tone` is alarm, bad, warn, good or unknown. `chips` are a few words each for all else that is wrong; without them,
 * `detail` shows. The tab's title is the headline and `title`.
 */
export function Bar({ tone, headline, chips = [], detail, title, ringing = false, href = "#" }) {
  useEffect(() => {
    document.title = `${tone === "alarm" ? `🔴 ${headline.toUpperCase()}` : headline} · ${title}`;
  }, [tone, headline, title]);
  return html`<header class="bar ${tone}">
    <div>
      <a href=${href} onClick=${showFirstAlarm}>
        <strong role="alert"><${Icon} name=${ICONS[tone]} /><span>${headline}</span></strong>
        <span class="chips" role="status">
          ${chips.length ? chips.map((words) => html`<span class="chip">${words}</span> `) : html`<span>${detail}</span>`}
        </span>
      </a>
      <${SoundSwitch} ringing=${ringing} />
    </div>
  </header>`;
}
