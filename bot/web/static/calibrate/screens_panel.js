// The screens that are not play, and how to get past each.

import { h } from "../shared/dom.js";
import { askForBox, freeze, record } from "./stage.js";
import { act, change, freeName, page, post, screenColor, update } from "./store.js";
import { button, chip, choice, heading, hint, macro, sampleImage, toggle } from "./widgets.js";

const STEADY = "Drag a box around words that only this screen shows, and that never change.";
const KINDS = [
  ["menu", "Title or menu", "where a game is started", true, STEADY],
  ["game_over", "Game over", "or name entry, or high scores", true, STEADY],
  ["pause", "Pause or next level", "the same game goes on after it", false, STEADY],
  ["playing", "In play", "optional: catches unknown screens", false,
    "Drag a box around something that is always there during play, such as the word “Score”."],
];

function mark(name, prompt, endsEpisode) {
  const isNew = !page.state.values.screens?.[name];
  askForBox(prompt, async (rect, frame) => {
    const placed = await act("place-screen", { name, rect, frame, ends_episode: endsEpisode });
    if (placed && isNew && name !== "playing") await record("macro", name);
    return placed;
  });
}

async function addExample(name) {
  const wasLive = !page.frozen;
  await freeze();
  if (page.frozen) await act("add-example", { name, frame: page.frozen });
  if (wasLive) update({ frozen: null });
}

export async function openScreenshot(file) {
  if (file && (await post("screenshot", file))) update({ frozen: page.state.screenshot, tab: "screens" });
}

function screenItem([name, table], { seen }) {
  const [path, images, steps] = [["screens", name], [table.images].flat(), table.do ?? []];
  const removal = (image) => images.length > 1 && (() => change([[...path, "images"], images.filter((other) => other !== image)]));
  return h("div.item", { key: name, "aria-label": name, role: "group", style: { "--color": screenColor(name) } },
    heading(name,
      seen?.screen === name && h("span.pill.pass", {}, "showing"),
      button("Redraw", () => mark(name, name === "playing" ? KINDS[3][4] : STEADY), "small"),
      button("Remove", () => act("remove", { section: "screens", name }), "small")),
    h("div.row", {},
      images.map((image) => chip(sampleImage(image), removal(image))),
      seen && seen.screen !== name && button("This picture is it too", () => addExample(name), "small")),
    name !== "playing" && [
      h("div.row", {},
        h("span", { class: steps.length ? "quiet" : "warn" }, steps.length ? "To get past it:" : "Nothing is pressed here."),
        macro([...path, "do"], steps),
        button(steps.length ? "Record again" : "Record", () => record("macro", name), "small")),
      toggle("The game is over when this shows", table.ends_episode, (on) => change([[...path, "ends_episode"], on])),
    ]);
}

function otherEndings({ values: { episode = {}, readers = {} } }) {
  const atZero = (name) => (on) => change([["episode", "end_when"], on ? { reader: name, at_most: 0 } : null]);
  return h("details", {},
    h("summary", {}, "If the game shows no game-over screen"),
    h("div.item", {},
      readers.score
        ? toggle("It is over when the score resets", episode.ends_on_score_reset, (on) => change([["episode", "ends_on_score_reset"], on]))
        : hint("Mark the score or the lives, and their fall to zero can end a game."),
      Object.keys(readers).filter((name) => name !== "score").map((name) =>
        toggle(`It is over when ${name} reaches 0`, episode.end_when?.reader === name, atZero(name))),
      h("div.row", {},
        h("span.quiet", {}, "To start a new game:"),
        macro(["episode", "restart"], episode.restart ?? []),
        button("Record restart", () => record("macro", null), "small"))));
}

function panel(state) {
  const screens = state.values.screens ?? {};
  const picker = h("input", {
    type: "file", accept: "image/png,image/jpeg,image/webp,image/bmp", hidden: true,
    onchange: ({ target }) => openScreenshot(target.files[0]).then(() => (target.value = "")),
  });
  return [
    h("h2", {}, "Which screens interrupt play?"),
    hint("When one is showing, say which kind it is, box some of its words, then get past it as you would. If it has gone already, rewind."),
    h("div.choices", {}, KINDS.map(([name, title, detail, ends, prompt]) =>
      choice(title, detail, () => mark(name === "playing" ? name : freeName(name, screens), prompt, ends)))),
    Object.entries(screens).map((entry) => screenItem(entry, state)),
    otherEndings(state),
    h("div.row", {},
      h("span.quiet.grow", {}, "Did a run stop on a screen that it did not know?"),
      picker,
      button("Open a screenshot", (event) => event.target.previousSibling.click(), "small")),
  ];
}

export default {
  title: "Screens",
  panel,
  done: ({ values }) => Object.values(values.screens ?? {}).some((table) => table.ends_episode) || values.episode?.end_when,
  boxes: ({ values, seen }) =>
    Object.entries(values.screens ?? {})
      .filter(([name]) => name === seen?.screen)
      .map(([name, { rect }]) => ({ rect, label: name, color: screenColor(name) })),
};
