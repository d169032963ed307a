"use strict";
// Users' text enters the page only as text nodes and attribute values, never as markup.
const pristine = document.documentElement.cloneNode(true);
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const everyTopic = data.topics.map((_, topic) => topic);
const SUBJECTS_SHOWN = 12;
const hasManyTopics = everyTopic.length > SUBJECTS_SHOWN;

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}
const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function show(id, ...children) {
  byId(id).replaceChildren();
  fill(byId(id), {}, children);
}

const decimal = (number, digits = 0) =>
  number.toLocaleString("en", { maximumFractionDigits: digits });
const counted = (number, noun) => `${decimal(number)} ${noun}${number === 1 ? "" : "s"}`;
const percent = (share) => `${(100 * share).toFixed(share < 0.0995 ? 1 : 0)}%`;
const levelNumber = (level) => decimal(level, 6);
const figure = (...children) => html("span", { class: "figure" }, children);
const small = (...children) => html("p", { class: "small" }, children);
const meter = (fraction) => html("i", { class: "meter", style: `width: ${100 * fraction}%` });
// Isolation keeps right-to-left text from reordering what is around it.
const text = (value) => html("bdi", {}, value);

function topicLabel(topic) {
  const name = html("bdi", { "data-name-of": topic }, data.names[topic]);
  return html("span", {}, html("span", { class: "number" }, topic), name);
}

function topicButton(topic) {
  return html("button", { class: "topic", click: () => visitTopic(topic) }, topicLabel(topic));
}

// On one line, however long the name.
const clipped = (...children) => html("div", { class: "clipped" }, children);

// Each row is [what, a figure about it].
function rowList(rows, otherwise) {
  if (!rows.length) return small(otherwise);
  const item = ([what, amount]) => html("li", {}, html("div", {}, what), figure(amount));
  return html("ol", { class: "rows" }, rows.map(item));
}

function offerChoices(id, labels, choose) {
  show(id, labels.map((label) => html("option", {}, label)));
  byId(id).hidden = labels.length < 2;
  byId(id).addEventListener("change", () => choose(byId(id).selectedIndex));
  choose(0);
}

// An empty chart with a labelled line at each level. x(0) is its left edge and x(1) its right.
function chart(description, height, levels, format) {
  const [width, top, bottom] = [300, 6, height - 18];
  const left = 8 + 6.2 * Math.max(...levels.map((level) => format(level).length));
  const [low, high] = [levels[0], levels.at(-1)];
  const x = (fraction) => left + fraction * (width - left);
  const y = (value) => bottom - ((value - low) / (high - low || 1)) * (bottom - top);
  const label = (across, down, anchor, words) =>
    svg("text", { x: across, y: down, "text-anchor": anchor }, words);
  const node = svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": description },
    levels.map((level) => [
      svg("line", { x1: left, x2: width, y1: y(level), y2: y(level) }),
      label(left - 5, y(level) + 4, "end", format(level)),
    ]),
  );
  const tick = (fraction, anchor, words) =>
    node.append(label(x(fraction), height - 3, anchor, words));
  // One bar in the place-th of so many slots.
  const column = (place, slots, from, to, attributes) =>
    svg("rect", {
      x: x((place + 0.08) / slots), width: x(0.84 / slots) - left,
      y: y(to), height: y(from) - y(to), ...attributes,
    });
  return { node, x, y, tick, column };
}

// Round numbers that enclose low and high.
function roundLevels(low, high, finest) {
  const rough = Math.max((high - low) / 3, finest);
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((digit) => digit * unit >= rough);
  const first = Math.floor(low / step);
  const length = Math.max(Math.ceil(high / step - 1e-9) - first, 1) + 1;
  return Array.from({ length }, (_, place) => (first + place) * step);
}
const levelPercent = (share) => `${decimal(100 * share, 2)}%`;
