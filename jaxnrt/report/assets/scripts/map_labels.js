// The names of the themes on the map, and the titles of its documents when it is enlarged.
import { address } from "./addresses.js";
import { caption, INK, LETTER_WIDTH, SOFT } from "./charts.js";
import { titleOf } from "./documents.js";
import { svg } from "./elements.js";
import { shortened } from "./formats.js";
import { withGrade } from "./labels.js";

const [LABEL_SIZE, LABEL_PITCH, NARROWEST_NAMED, WIDEST_NAMED] = [12, 14, 27, 80];
const [TITLE_LETTERS, TITLE_LINES, TITLE_PITCH, TITLE_GAP, MOST_TRIED] = [26, 3, 13, 12, 1500];
const HALO = { stroke: "#fff", "stroke-width": 3.5, "stroke-linejoin": "round", "paint-order": "stroke", "text-anchor": "middle" };

function labelLines(phrase, longest) {
  const lines = [];
  for (const word of phrase.split(" ")) {
    const fits = lines.length && `${lines.at(-1)} ${word}`.length <= longest;
    lines.push(fits ? `${lines.pop()} ${word}` : word);
  }
  return lines.map((line) => shortened(line, longest + 3));
}

// The first phrase of a name, and as many more as fit whole.
function nameLines(name, radius) {
  if (radius < NARROWEST_NAMED) return [];
  const most = Math.max(Math.floor(radius / 14), 2);
  const [first, ...others] = name.split(", ").map((phrase) => labelLines(phrase, Math.floor((2 * radius) / LETTER_WIDTH)));
  const lines = first.slice(0, most);
  while (others.length && lines.length + others[0].length <= most) lines.push(...others.shift());
  return lines;
}

// A label is its node, and its box as [left, top, right, bottom].
function boxOf(x, top, lines, pitch) {
  const half = (LETTER_WIDTH * Math.max(...lines.map((line) => line.length))) / 2;
  return [x - half, top, x + half, top + pitch * lines.length];
}

export function discLabel(theme, [x, y], radius) {
  const names = nameLines(theme.name, Math.min(radius, WIDEST_NAMED));
  const lines = [`${theme.number}`, ...names, ...(names.length && theme.grade ? [theme.grade] : [])];
  const top = y - (lines.length * LABEL_PITCH) / 2;
  const looks = (place) => (place > names.length ? { fill: SOFT } : { fill: INK, "font-size": LABEL_SIZE, "font-weight": 600 });
  const line = (words, place) => caption(x, top + 11 + place * LABEL_PITCH, words, { ...HALO, ...looks(place) });
  const node = svg("a", { href: address("theme", theme.number), tabindex: -1, "data-reading": withGrade(theme.name, theme) }, lines.map(line));
  return { node, box: boxOf(x, top, lines, LABEL_PITCH) };
}

// Under as many of the `dots`, each [row, x, y], as leave each other room. The first go first.
export function titleLabels(dots, taken, width, height, dotSize) {
  const [boxes, nodes] = [[...taken], []];
  const isClear = ([left, top, right, bottom]) => left >= 0 && right <= width && top >= 0 && bottom <= height &&
    boxes.every((box) => left > box[2] + TITLE_GAP || right < box[0] - TITLE_GAP || top > box[3] + TITLE_GAP / 2 || bottom < box[1] - TITLE_GAP / 2);
  for (const [row, x, y] of dots.slice(0, MOST_TRIED)) {
    const all = labelLines(titleOf(row), TITLE_LETTERS);
    const lines = all.slice(0, TITLE_LINES).map((line, place) => (place === TITLE_LINES - 1 && all.length > TITLE_LINES ? `${line}…` : line));
    const top = y + dotSize / 2 + 1;
    const box = boxOf(x, top, lines, TITLE_PITCH).with(1, y - dotSize / 2);
    if (!isClear(box)) continue;
    boxes.push(box);
    nodes.push(svg(
      "g", { class: "title", "pointer-events": "none" },
      svg("circle", { cx: x, cy: y, r: Math.max(dotSize / 2, 2.5), fill: "none", stroke: INK }),
      lines.map((line, place) => caption(x, top + 11 + place * TITLE_PITCH, line, { ...HALO, fill: INK })),
    ));
  }
  return nodes;
}
