// The run in words and numbers.

import { h, number, quoted } from "../shared/dom.js";

const CALIBRATION_HELPS = ["frozen picture", "playing display missing", "no reward", "macro did not get through"];

function duration(seconds) {
  const [days, hours, minutes] = [seconds / 86400, (seconds / 3600) % 24, (seconds / 60) % 60].map(Math.floor);
  if (days) return `${days} d ${hours} h`;
  return hours ? `${hours} h ${minutes} min` : `${minutes}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
}

function againstRandom({ mean_score: mean, random_score: random }) {
  if (random == null) return "mean of the last 10 games";
  return mean > 0 && random > 0 ? `${number(mean / random, 1)} × random play (${number(random, 1)})` : `random play scores ${number(random, 1)}`;
}

export function tiles(status, live, games) {
  const tile = (title, value, detail) => h("div.card", {}, h("span.quiet", {}, title), h("b", {}, value), h("span.quiet", {}, detail));
  return [
    tile("Score lately", number(status.mean_score, 1), againstRandom(status)),
    tile("Best game", number(status.record, 1), live ? `this one: ${number(status.score, 1)}` : ""),
    tile("Steps", number(status.total_steps), `${number(games)} ${games === 1 ? "game" : "games"}`),
    tile("Time", duration(status.seconds ?? 0), live && status.seconds_left != null ? `${duration(status.seconds_left)} left` : ""),
  ];
}

export function health(status, live) {
  const missed = (status.missed_ticks ?? 0) / Math.max(1, (status.steps ?? 0) + (status.missed_ticks ?? 0));
  const fact = (title, value, kind) => h("div", { key: title }, h("dt.quiet", {}, title), h("dd", { class: kind }, value));
  const { p50, p99 } = status.latency_ms ?? {};
  return [
    h("h2", {}, "Keeping up"),
    h("dl", {},
      fact("Missed ticks", `${number(100 * missed)}% (${number(status.missed_ticks)})`, missed > 0.05 ? "fail" : missed > 0.01 ? "warn" : "pass"),
      p50 > 0 && fact("Reaction time", `${number(p50, 1)} ms`),
      p99 > 0 && fact("Slowest 1%", `${number(p99, 1)} ms`),
      status.longest_gap_ms > 0 && fact("Longest gap", `${number(status.longest_gap_ms, 0)} ms`),
      live && fact("Steps a second", number(status.steps_per_second, 1)),
      fact("Updates", number(status.updates)),
      fact("Steps not learnt from", number(status.dropped_steps), status.dropped_steps ? "warn" : "")),
    missed > 0.01 && h("p.quiet", {}, "To miss fewer ticks, close other programs, or lower the profile's view.rate or --speed."),
    status.checkpoint && h("p.quiet", {}, `Last saved as ${status.checkpoint}`),
  ];
}

export function incident({ time, cause, detail, next, score, step, picture }, run, game) {
  const when = new Date(time * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const source = /^incidents\/[\w-]+\.png$/.test(picture) && picture;
  return h("div.incident", { key: time },
    source && h("a", { href: source, target: "_blank" }, h("img", { src: source, loading: "lazy", alt: `The screen at: ${cause}` })),
    h("div.stack", {},
      h("h3.warn", {}, cause),
      h("p.quiet", {}, `${when}, step ${number(step)}, score ${number(score)}`),
      h("p", {}, [detail && `${detail[0].toUpperCase()}${detail.slice(1)}.`, next].filter(Boolean).join(" ")),
      source && CALIBRATION_HELPS.includes(cause) && !game?.includes(":") && h("details", {},
        h("summary", {}, "Teach it this screen"),
        h("code", {}, `screenbot calibrate ${quoted(game ?? "GAME")} --image ${quoted(`${run}/${source}`)}`))));
}
