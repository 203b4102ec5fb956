// Step 4: the score, and other numbers, counts and bars.

import { h } from "../shared/dom.js";
import { askForBox } from "./stage.js";
import { act, change, freeName, page, update } from "./store.js";
import { button, chip, form, formatReading, heading, hint, sampleImage } from "./widgets.js";

const QUESTIONS = 3;
const KINDS = {
  number: { ask: "Type the number in each picture", field: "number",
    box: "Drag a box around the digits only, with room for the number to grow." },
  count: { ask: "Type how many icons each picture shows", field: "how many",
    box: "Drag a box around the icons, with room for the most there can be." },
  bar: { ask: "Type how full the bar is in each picture", field: "0 to 100", box: "Drag a box around the whole bar, full part and empty." },
};

// The frames being asked about, by reader. They hold still, so that a picture never changes under a person's typing.
const asked = new Map();

function questions(name, reader, { revision, survey }) {
  const version = `${revision} ${reader.rect}`;
  const entry = asked.get(name) ?? { frames: [], answered: [] };
  if (entry.version !== version) Object.assign(entry, { version, frames: entry.first ? [entry.first] : [], first: null });
  const fresh = reader.questions.filter((frame) => !entry.frames.includes(frame) && !entry.answered.includes(frame));
  const room = (reader.labelled ? QUESTIONS : 1) - entry.frames.length;
  if (survey.complete) entry.frames.push(...fresh.slice(0, Math.max(0, room)));
  asked.set(name, entry);
  return entry.frames;
}

let typingIn = null; // the reader whose next question gets the caret when it appears

function mark(name, kind) {
  askForBox(KINDS[kind].box, async (rect, frame) => {
    const placed = await act("place-reader", { name, kind, rect });
    if (placed) asked.set(name, { frames: [], answered: [], first: !page.state.survey.readers[name].labelled && frame });
    document.activeElement.blur();
    typingIn = name;
    return placed;
  });
}

async function answer(name, frame, text) {
  if (!(await act("label", { name, frame, text }))) return;
  const entry = asked.get(name);
  Object.assign(entry, { frames: entry.frames.filter((other) => other !== frame), answered: [...entry.answered, frame] });
  typingIn = text === null ? null : name;
  update({});
}

function askAbout(name, frame) {
  const entry = asked.get(name);
  entry.frames = [frame, ...entry.frames.filter((other) => other !== frame)];
  typingIn = name;
  update({});
}

function placeCaret() {
  const group = [...document.querySelectorAll("#panel [role=group]")].find((item) => item.ariaLabel === typingIn);
  const field = group?.querySelector(".question input");
  if (page.drawing) return;
  const playing = document.activeElement.id === "stage";
  if (!playing) field?.focus();
  if (playing || field) typingIn = null;
}

function readerItem([name, reader], state) {
  const { kind, rect, labelled } = reader;
  const crop = (frame) => h("img", { key: `${frame} ${rect}`, src: `frames/${frame}?rect=${rect}`, alt: `The ${name} box` });
  const samples = Object.entries((labelled && state.values.readers[name].samples) || {});
  const frames = questions(name, reader, state);
  const missing = [...reader.missing_digits];
  const forget = (image) => samples.length > 1 && (() => change([["readers", name, "samples", image], null]));
  const reading = state.seen?.readings[name];
  return h("div.item", { key: name, role: "group", "aria-label": name, style: { "--color": "var(--accent)" } },
    heading(name,
      labelled && state.seen && h("span.pill", { class: reading == null ? "warn" : "pass" }, formatReading(kind, reading)),
      button("Redraw", () => mark(name, kind), "small"),
      button("Remove", () => act("remove", { section: "readers", name }), "small")),
    frames.length > 0 && h("p", {}, `${KINDS[kind].ask}, then Enter.`),
    frames.map((frame) =>
      form("form.question", `${frame} ${rect}`, (text) => answer(name, frame, text),
        crop(frame),
        h("input", { "aria-label": `Label for ${name}`, placeholder: KINDS[kind].field, autocomplete: "off" }),
        button("Skip", () => answer(name, frame, null), "small"))),
    kind === "number" && h("div.row", { "aria-label": missing.length ? `Not seen yet: ${missing.join(" ")}` : "All digits seen" },
      h("span.quiet", {}, "Digits"),
      [..."0123456789"].map((digit) => h("span.digit", { key: digit, class: missing.includes(digit) ? "" : "known" }, digit))),
    labelled && hint(
      `It reads ${Math.floor(reader.readable * 100)}% of the play so far. `,
      missing.length > 0 && !frames.length && `Play on until it has seen ${missing.join(", ")}, or let Check play for you.`),
    reader.readings.length > 0 && [
      hint("Its latest readings. Click one that is wrong."),
      h("div.row", {}, reader.readings.map(([frame, value]) =>
        h("button.chip", { key: value, onclick: () => askAbout(name, frame) }, crop(frame), formatReading(kind, value)))),
    ],
    labelled && h("details", {},
      h("summary", {}, `Your labels (${samples.length})`),
      h("div.row", {}, samples.map(([image, label]) =>
        chip([sampleImage(image), kind === "bar" ? formatReading(kind, label) : String(label)], forget(image))))));
}

function panel(state) {
  const readers = state.survey?.readers ?? {};
  if (typingIn) queueMicrotask(placeCaret);
  return [
    h("h2", {}, "Where is the score?"),
    hint("Play a game first. Then box the score, and screenbot picks out the pictures that it needs you to read."),
    !readers.score && h("div.row", {}, button("Mark the score", () => mark("score", "number"), "primary")),
    Object.entries(readers).map((entry) => readerItem(entry, state)),
    h("div.row", {},
      h("span.quiet", {}, "Optional:"),
      button("Lives as icons", () => mark(freeName("lives", readers), "count"), "small"),
      button("Lives as a number", () => mark(freeName("lives", readers), "number"), "small"),
      button("Health bar", () => mark(freeName("health", readers), "bar"), "small")),
  ];
}

export default {
  title: "Score",
  panel,
  done: ({ survey }) => survey?.readers.score?.labelled && !survey.readers.score.missing_digits,
  boxes: ({ survey }) => Object.entries(survey?.readers ?? {}).map(([name, { rect }]) => ({ rect, label: name, color: "#5eead4" })),
};
