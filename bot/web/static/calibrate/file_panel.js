// The file itself, for whatever the other steps do not offer.

import { h } from "../shared/dom.js";
import { act, update } from "./store.js";
import { hint } from "./widgets.js";

let edit = null; // { text, replaces } while there is unsaved typing
window.addEventListener("beforeunload", (event) => edit && event.preventDefault());

function panel({ text, path }) {
  const settle = () => update({ error: (edit = null) });
  const oninput = (event) => {
    edit = { text: event.target.value, replaces: edit?.replaces ?? text };
    update({});
  };
  return [
    h("h2", {}, "game.toml"),
    hint(`Edit ${path} here or in any editor. Your comments are kept.`),
    h("textarea", { value: edit?.text ?? text, oninput, spellcheck: "false", "aria-label": "game.toml" }),
    h("div.row", {},
      h("button.primary", { disabled: !edit, onclick: async () => (await act("replace", edit)) && settle() }, "Save"),
      h("button", { disabled: !edit, onclick: settle }, "Revert")),
  ];
}

export default { title: "File", panel, done: () => false, boxes: () => [] };
