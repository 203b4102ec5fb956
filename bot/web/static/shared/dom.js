// Describe elements with h(), and render() changes the page to match, so focus and half-typed text survive.
// Strings only ever become text nodes.

const SVG = "http://www.w3.org/2000/svg";

/** `selector` is a tag with optional classes, such as "button.primary". */
export function h(selector, props, ...children) {
  const [tag, ...classes] = selector.split(".");
  return { tag, props: { ...props, class: [...classes, props?.class || ""].join(" ").trim() || null }, children };
}

export function render(parent, ...children) {
  const wanted = children.flat(Infinity).filter((child) => child || child === 0);
  const spare = [...parent.childNodes];
  const nodes = wanted.map((child) => {
    const kind = child.tag ? `${child.tag} ${child.props.key ?? child.props.class}` : undefined;
    const index = spare.findIndex((node) => node.kind === kind);
    return Object.assign(index < 0 ? create(parent, child) : spare.splice(index, 1)[0], { kind });
  });
  spare.forEach((node) => node.remove());
  nodes.forEach((node, index) => {
    if (parent.childNodes[index] !== node) parent.insertBefore(node, parent.childNodes[index] ?? null);
    if (wanted[index].tag) update(node, wanted[index]);
    else if (node.data !== String(wanted[index])) node.data = wanted[index];
  });
}

function create(parent, { tag }) {
  if (!tag) return document.createTextNode("");
  return tag === "svg" || parent.namespaceURI === SVG ? document.createElementNS(SVG, tag) : document.createElement(tag);
}

function update(node, { props, children }) {
  const before = node.props ?? {};
  node.props = props;
  render(node, children);
  for (const name of Object.keys({ ...before, ...props })) {
    const value = props[name];
    if (name === "value" || name === "checked") {
      const beingEdited = node === document.activeElement && value === before[name];
      if (!beingEdited) node[name] = value ?? "";
    } else if (name.startsWith("on")) node[name] = value;
    else if (name === "style") Object.entries(value ?? {}).forEach((pair) => node.style.setProperty(...pair));
    else if (name === "key" || value === before[name]) continue;
    else if (value == null || value === false) node.removeAttribute(name);
    else node.setAttribute(name, value === true ? "" : value);
  }
}

export const byId = (id) => document.getElementById(id);

export function number(value, digits = 2) {
  return value == null ? "–" : value.toLocaleString("en-US", { maximumFractionDigits: digits });
}

/** A word as a shell needs it. */
export const quoted = (word) => (/^[\p{L}\p{N}_./\\:=+-]+$/u.test(word) ? word : /["$`]/.test(word) ? `'${word}'` : `"${word}"`);
