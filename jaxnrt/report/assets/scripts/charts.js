// Text, axes and keys for the figures. Their units are pixels, and their looks are attributes.
import { svg } from "./elements.js";

export const [INK, SOFT, LINE, BLUE] = ["#1c2530", "#47525f", "#e1e5ea", "#2563a8"];
export const [FONT, TEXT_SIZE, LETTER_WIDTH] = ["Helvetica, Arial, sans-serif", 11, 6.4];
export const [TITLE_ROOM, SYMBOL_ROOM] = [16, 21];
const [LEADING, TICK_GAP, KEY_GAP] = [1.25, 8, 14];

// The room inside a card of a row of so many. Narrow windows have one card to a row.
export function roomFor(across = 1) {
  const page = Math.min(document.documentElement.clientWidth, 1240);
  return Math.floor(innerWidth <= 860 ? page - 54 : (page - 40 - 16 * (across - 1)) / across - 38);
}

export const drawing = (description, width, height, ...children) =>
  svg("svg", { viewBox: `0 0 ${width} ${height}`, width, role: "group", "aria-label": description, "font-family": FONT }, children);

export const moved = (x, y, ...children) => svg("g", { transform: `translate(${x} ${y})` }, children);
export const caption = (x, y, words, looks = {}) => svg("text", { x, y, fill: SOFT, "font-size": TEXT_SIZE, ...looks }, words);
export const centred = (x, y, words, looks = {}) => caption(x, y, words, { "text-anchor": "middle", fill: INK, ...looks });
// At the left edge, in TITLE_ROOM.
export const uprightTitle = (y, words) => centred(-y, 8, words, { transform: "rotate(-90)" });

const ruler = document.createElement("canvas").getContext("2d");

export function textWidth(words, looks = {}) {
  ruler.font = `${looks["font-weight"] ?? 400} ${looks["font-size"] ?? TEXT_SIZE}px ${FONT}`;
  return ruler.measureText(words).width;
}

export const widestOf = (texts, looks) => Math.max(...texts.map((words) => textWidth(words, looks)));

// All of the words, in lines that fit, down from y = 0. Only a word longer than a line is split.
export function paragraph(x, words, room, looks = {}) {
  const size = looks["font-size"] ?? TEXT_SIZE;
  const fits = (line) => textWidth(line.trimEnd(), looks) <= room;
  const pieces = words.split(/(?<= )/).flatMap((word) => (fits(word) ? word : word.match(/.\p{M}* ?/gsu)));
  const lines = [];
  for (const piece of pieces) lines.push(lines.length && fits(lines.at(-1) + piece) ? lines.pop() + piece : piece);
  const node = caption(x, size, lines.map((line, place) => svg("tspan", { x, y: size * (1 + LEADING * place) }, line)), looks);
  return { node, width: widestOf(lines, looks), height: LEADING * size * lines.length };
}

// The name hangs beside its number.
export function numberedName({ number, name }, room, looks = {}, indent = textWidth(`${number}0`, looks)) {
  const [first, rest] = [paragraph(0, `${number}`, indent, looks), paragraph(indent, name, room - indent, looks)];
  return { node: [first.node, rest.node], height: rest.height };
}

// Blocks, each { node, height }, one beneath the other.
export function piled(blocks, gap = 0) {
  let height = -gap;
  const node = blocks.map((block) => moved(0, (height += gap + block.height) - block.height, block.node));
  return { node, height };
}

export const swatch = (looks) => svg("rect", { x: -8, y: -5, width: 16, height: 10, ...looks });

// Each entry is [a symbol about the origin, its words]. Long ones are better in so many columns.
export function keyBlock(entries, width, across) {
  let [x, y, height] = [0, 0, 0];
  const node = svg("g", { class: "key" }, entries.map(([symbol, words]) => {
    const column = (width + KEY_GAP) / (across ?? 1);
    const label = paragraph(SYMBOL_ROOM, words, column - SYMBOL_ROOM - KEY_GAP, { fill: INK });
    const taken = across ? column : SYMBOL_ROOM + label.width + KEY_GAP;
    if (x > 0 && x + taken > width + KEY_GAP + 1) [x, y] = [0, height + 3];
    height = Math.max(height, y + label.height);
    return moved((x += taken) - taken, y, moved(8, 7, symbol), label.node);
  }));
  return { node, height };
}

// Round numbers from low to high.
export function roundLevels(low, high, finest) {
  const rough = Math.max((high - low) / 5, finest);
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((digit) => digit * unit >= rough);
  const first = Math.ceil(low / step - 1e-9);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, place) => (first + place) * step);
}

// x(0) is the left edge and x(1) the right, where there is room for half of the widest of `marks`.
// `scale` has low, high, the finest step and a format. y stops at the top.
export function axes(width, height, { low, high, finest, format, left: given }, marks, xTitle) {
  const levels = roundLevels(low, high, finest);
  const left = given ?? Math.max(widestOf(levels.map(format)) + 6, widestOf(marks) / 2);
  const [top, bottom, right] = [7, height - 18 - TITLE_ROOM, width - Math.max(widestOf(marks) / 2, 4)];
  const x = (fraction) => left + fraction * (right - left);
  const y = (value) => bottom - Math.min((value - low) / (high - low), 1) * (bottom - top);
  const node = svg(
    "g", { class: "axes" },
    levels.map((level) => [
      svg("line", { x1: left, x2: right, y1: y(level), y2: y(level), stroke: LINE }),
      caption(left - 6, y(level) + 4, format(level), { class: "level", "text-anchor": "end", fill: INK }),
    ]),
    svg("path", { d: `M${left} ${top}V${bottom}H${right}`, fill: "none", stroke: SOFT, "stroke-width": 0.8 }),
    xTitle && centred(x(0.5), height - 5, xTitle),
  );
  // Each is [fraction, words]. One that would touch an earlier one is left out.
  function addTicks(wanted, gap = TICK_GAP) {
    const kept = [];
    for (const [fraction, words] of wanted) {
      const [at, reach] = [x(fraction), textWidth(words) / 2 + gap / 2];
      if (kept.some((other) => Math.abs(other.at - at) < other.reach + reach)) continue;
      kept.push({ at, reach });
      node.append(svg("path", { d: `M${at} ${bottom}v4`, stroke: SOFT, "stroke-width": 0.8 }), centred(at, bottom + 15, words, { class: "tick" }));
    }
  }
  return { node, x, y, addTicks };
}
