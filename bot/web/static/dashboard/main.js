import { byId, h, render } from "../shared/dom.js";
import { explain, json, keepDoing, request } from "../shared/net.js";
import { curve, legend } from "./curve.js";
import { health, incident, tiles } from "./figures.js";
import { showLive } from "./live.js";

const TONES = { playing: "pass", finished: "pass", failed: "fail", "not running": "fail" };
const FIRST_INCIDENTS = 5;

let now = { run: "", status: null, live: false };
let past = { curve: { games: 0, games_per_point: 1, points: [] }, incidents: [] };
let [lost, refusal, pointer, savedAs] = [null, null, null, undefined];
let [confirmingStop, allIncidents] = [false, false];

async function tell(command) {
  if (command === "save") savedAs = now.status.checkpoint;
  confirmingStop = false;
  refusal = await request(`do/${command}`, {}).then(() => null, explain);
  drawStatus();
}

function controls(state) {
  const button = (label, onclick, kind) => h("button", { key: label, class: kind, onclick }, label);
  const confirming = (value) => () => drawStatus((confirmingStop = value));
  if (confirmingStop) return [button("Keep going", confirming(false)), button("Save and stop", () => tell("stop"), "primary")];
  return [
    state === "paused" ? button("Resume", () => tell("resume"), "primary") : button("Pause", () => tell("pause")),
    button(savedAs === now.status.checkpoint ? "Saving…" : "Save", () => tell("save")),
    button("Stop", confirming(true)),
  ];
}

function drawStatus() {
  const status = now.status ?? {};
  const ended = ["finished", "failed"].includes(status.state);
  const live = now.live && !lost;
  const state = ended || live ? status.state : lost ? "disconnected" : now.status ? "not running" : "starting";
  document.title = `screenbot: ${status.game ?? "dashboard"}, ${state}`;
  render(byId("header"),
    h("img", { src: "static/shared/icon.svg", width: 26, alt: "screenbot" }),
    h("h1", {}, status.game ?? now.run),
    h("span.pill", { id: "state", class: TONES[state] ?? "warn" }, state === "person" ? "a person is playing" : state),
    h("span.grow"),
    live && h("div.row", { id: "controls" }, controls(state)));
  const silence = state === "not running" && `The run last reported at ${new Date(status.time * 1000).toLocaleString()}. It may have been killed; train --resume goes on with it.`;
  const notices = [!ended && lost, refusal, silence, status.detail];
  render(byId("notices"), notices.filter(Boolean).map((text) => h("p.alert", {}, text)));
  render(byId("tiles"), tiles(status, live, past.curve.games));
  render(byId("health"), health(status, live));
  byId("live").querySelector("h2").textContent = live ? "Live" : "Last picture";
}

function drawCurve() {
  const [area, random] = [byId("curve"), now.status?.random_score];
  render(byId("legend"), legend(past.curve, random));
  render(area, curve(past.curve, random, area.clientWidth, area.clientHeight, pointer));
}

function drawIncidents() {
  const newest = past.incidents.toReversed().slice(0, allIncidents ? undefined : FIRST_INCIDENTS);
  render(byId("incidents"),
    h("h2", {}, "Incidents"),
    newest.length ? newest.map((entry) => incident(entry, now.run, now.status?.game)) : h("p.quiet", {}, "None."),
    newest.length < past.incidents.length &&
      h("button", { onclick: () => drawIncidents((allIncidents = true)) }, `Show all ${past.incidents.length}`));
}

async function refreshHistory() {
  past = await json("history");
  drawCurve();
  drawIncidents();
}

async function refreshNow() {
  const wasLive = now.live;
  [now, lost] = [await json("now"), null];
  if (wasLive && !now.live) await refreshHistory().catch(() => {});
  drawStatus();
  await showLive(now);
  if (now.status && !now.live) await new Promise((resolve) => setTimeout(resolve, 1000));
}

byId("curve").onpointermove = (event) => drawCurve((pointer = event.clientX - event.currentTarget.getBoundingClientRect().left));
byId("curve").onpointerleave = () => drawCurve((pointer = null));
new ResizeObserver(drawCurve).observe(byId("curve"));
keepDoing(250, refreshNow, (error) => drawStatus((lost = explain(error))));
keepDoing(2000, refreshHistory);
