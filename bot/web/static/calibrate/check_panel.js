// Step 7: let it play, and see what is wrong.

import { h, quoted } from "../shared/dom.js";
import { goLive } from "./stage.js";
import { act } from "./store.js";
import { button, hint } from "./widgets.js";

const MARKS = { pass: "✓", warn: "!", fail: "✗" };

const passed = ({ tryout }) => tryout?.findings.length > 0 && tryout.findings.every(({ status }) => status !== "fail");

function panel(state) {
  const { tryout, folder, headless } = state;
  const start = () => act("try", { start: true }).then(goLive);
  return [
    h("h2", {}, "Does it work?"),
    hint("screenbot plays for a minute or two, idly and then at random. If it gets stuck, the game is left on that screen for you to mark."),
    !tryout?.running && h("div.row", {}, button(tryout ? "Check again" : "Check the profile", start, passed(state) ? "" : "primary")),
    tryout?.running && h("p", {}, "Playing. Meanwhile you can label new pictures under Score."),
    tryout?.findings.map(({ name, status, message, fix }) =>
      h("div", { key: name }, h("b", { class: status }, `${MARKS[status]} ${name}`), " ", message, fix && hint(fix))),
    passed(state) && h("div.item", { style: { "--color": "var(--good)" } },
      h("h3", {}, "Ready to train"),
      hint("Press Ctrl-C in the terminal to end this page, then run:"),
      h("code", {}, `screenbot train ${quoted(folder)}${headless ? " --headless" : ""} --dashboard`)),
  ];
}

export default { title: "Check", panel, done: passed, boxes: () => [] };
