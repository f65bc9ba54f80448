"use strict";
// The parts that every section is built from. Stored text only ever becomes a text node.
const data = JSON.parse(document.getElementById("data").textContent);
const words = data.words;
const locale = navigator.language.startsWith(document.documentElement.lang) ? navigator.language : document.documentElement.lang;
const EXCERPT = 500; // characters of a long text that are shown at first

// The page is drawn anew at each keystroke, so what the reader has opened is kept here, by key.
const opened = new Map();
const lengths = new Map();

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}
const tag = (name, attributes, ...children) => filled(document.createElement(name), attributes, children);
const shape = (name, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, children);

function button(label, action, attributes = {}) {
  const node = tag("button", { type: "button", ...attributes }, label);
  node.onclick = () => action(node);
  return node;
}

const number = (value) => value.toLocaleString(locale);
const say = (template, ...values) =>
  template.replace(/%s/g, () => (typeof values[0] === "number" ? number(values.shift()) : values.shift()));

const dateOf = (time) => new Date(typeof time === "number" ? time * 1000 : time);
const dateFormat = new Intl.DateTimeFormat(locale, { dateStyle: "medium", timeStyle: "short" });
const clockFormat = new Intl.DateTimeFormat(locale, { timeStyle: "short" });
const dayFormat = new Intl.DateTimeFormat(locale, { month: "short", day: "numeric" });
const formatted = (format, time) => (dateOf(time) > 0 ? format.format(dateOf(time)) : "");
const when = (time) => formatted(dateFormat, time);
const clock = (time) => formatted(clockFormat, time);
const day = (time) => formatted(dayFormat, time);
const spansDays = (times) => new Set([times[0], times.at(-1)].map(day)).size > 1;

function meta(...parts) {
  return tag("p", { class: "meta" }, parts.filter(Boolean).map((part, place) => [place && " · ", part]));
}

// A long text shows its beginning, or the part around the query's best match, until the reader asks for all of it.
function excerpt(name, key, text, draw = (from, to) => marked(text, from, to)) {
  const node = tag(name, { class: "text" });
  if (text.length <= EXCERPT * 1.3 || opened.get(`whole ${key}`)) return filled(node, {}, draw(0, text.length));
  const start = Math.max(0, placeOfMatch(text) - EXCERPT / 4);
  const showAll = () => {
    opened.set(`whole ${key}`, true);
    node.replaceChildren();
    filled(node, { tabindex: -1 }, draw(0, text.length)).focus({ preventScroll: true });
  };
  const rest = button(say(words.whole, text.length), showAll, { class: "link" });
  return filled(node, {}, [start && "…", draw(start, start + EXCERPT), start + EXCERPT < text.length && "… ", rest]);
}

// Draws the `first` few items, and then as many again, but at least ten, at a time.
function paged(key, items, draw, first = 30) {
  const step = Math.max(first, 10);
  const list = tag("div", { class: "list" });
  let shown = 0;
  const more = button("", () => {
    filled(grow(shown + step), { tabindex: -1 }, []).focus();
  });
  function grow(length) {
    const added = items.slice(shown, length).map((item, place) => draw(item, shown + place));
    shown += added.length;
    if (shown > first) lengths.set(key, shown);
    list.append(...added, more);
    more.textContent = say(words.more, items.length - shown);
    if (shown === items.length) more.remove();
    return added[0];
  }
  grow(lengths.get(key) ?? first);
  return list;
}

// Its content is made only once it is open. One that `hasHit` opens by itself.
function folded(key, summary, content, hasHit = false) {
  const heading = tag("summary", {}, summary);
  const details = tag("details", {}, heading);
  const fill = () => details.children.length === 1 && filled(details, {}, [content()]);
  heading.onclick = () => {
    opened.set(key, !details.open);
    fill();
  };
  details.open = hasHit || Boolean(opened.get(key));
  if (details.open) fill();
  return details;
}

function command(label, line) {
  const code = tag("code", {}, line);
  const copy = async (node) => {
    getSelection().selectAllChildren(code); // where the clipboard is refused, the reader can copy this
    await navigator.clipboard.writeText(line);
    node.textContent = words.copied;
    setTimeout(() => (node.textContent = words.copy), 2000);
  };
  return tag("p", { class: "copyable" }, label && tag("span", {}, label), code, button(words.copy, copy));
}
