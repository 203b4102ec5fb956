// Step 7: let it play, and see what is wrong.

import { h, quoted } from "../shared/dom.js";
import { goLive } from "./stage.js";
import { act, showTab } from "./store.js";
import { button, hint } from "./widgets.js";

const MARKS = { pass: "✓", warn: "!", fail: "✗" };

const passed = ({ tryout }) => tryout?.findings.length > 0 && tryout.findings.every(({ status }) => status !== "fail");

function panel(state) {
  const { tryout, folder, headless } = state;
  const start = () => act("try", { start: true }).then(goLive);
  const missing = [...(state.survey?.readers.score?.missing_digits ?? "")];
  return [
    h("h2", {}, "Does it work?"),
    hint("screenbot plays for a minute or two, idly and then at random. If it gets stuck, the game is left on that screen for you to mark."),
    !tryout?.running && h("div.row", {}, button(tryout ? "Check again" : "Check the profile", start, passed(state) ? "" : "primary")),
    tryout?.running && h("p", {}, "Playing. Meanwhile you can label new pictures under Score; they count from the next check."),
    tryout?.findings.map(({ name, status, message, fix }) =>
      h("div", { key: name }, h("b", { class: status }, `${MARKS[status]} ${name}`), " ", message, fix && hint(fix))),
    tryout?.findings.length > 0 && missing.length > 0 && h("div.item", { key: "digits", style: { "--color": "var(--warn)" } },
      h("p", {}, `The score is unreadable whenever it shows ${missing.join(", ")}. The check may have turned up pictures to label.`),
      h("div.row", {}, button("Label them", () => showTab("score"), "primary"))),
    passed(state) && h("div.item", { style: { "--color": "var(--good)" } },
      h("h3", {}, "Ready to train"),
      hint("Press Ctrl-C in the terminal to end this page, then run:"),
      h("code", {}, `screenbot train ${quoted(folder)}${headless ? " --headless" : ""} --dashboard`)),
  ];
}

export default { title: "Check", panel, done: passed, boxes: () => [] };
