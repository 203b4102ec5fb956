// A browser's codes for physical keys, as screenbot names them.

const NAMES = {
  Escape: "esc", Backquote: "grave", Quote: "apostrophe", ShiftLeft: "shift", ShiftRight: "shift_r",
  ControlLeft: "ctrl", ControlRight: "ctrl_r", AltLeft: "alt", AltRight: "alt_r",
};
const SPELT_ALIKE = new RegExp(
  "^(F([1-9]|1[0-2])|Space|Enter|Tab|Backspace|CapsLock|Insert|Delete|Home|End|PageUp|PageDown|" +
    "Minus|Equal|BracketLeft|BracketRight|Backslash|Semicolon|Comma|Period|Slash)$",
);

export const BUTTONS = ["mouse_left", "mouse_middle", "mouse_right"];

export function keyName(code) {
  const plain = /^(?:Key|Digit|Arrow)(\w+)$/.exec(code);
  const keypad = /^Numpad(\d|Add|Subtract|Multiply|Divide|Decimal|Enter)$/.exec(code);
  if (plain) return plain[1].toLowerCase();
  if (keypad) return `kp_${keypad[1].toLowerCase()}`;
  return SPELT_ALIKE.test(code) ? code.replace(/(?<=[a-z])(?=[A-Z])/g, "_").toLowerCase() : NAMES[code];
}
