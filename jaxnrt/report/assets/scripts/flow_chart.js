// The table of citations from each theme to each, shaded against chance.
import { address } from "./addresses.js";
import { caption, centred, INK, LINE, moved, numberedName, piled, SOFT, swatch, TITLE_ROOM, uprightTitle, widestOf } from "./charts.js";
import { data } from "./data.js";
import { svg } from "./elements.js";
import { counted, decimal, timesChance } from "./formats.js";

const [SMALLEST_SQUARE, LARGEST_SQUARE, NARROWEST_NAMES, HEADER] = [18, 56, 170, 36];
const BOXED = { fill: "none", stroke: "#000", "stroke-width": 1.5, "pointer-events": "none" };

export const flowOf = (source, target) => data.flows.pairs[source][target];

export const flowInWords = ({ citations, expected, lift }) =>
  `${counted(citations, "citation")}, where chance would give ${decimal(expected, 1)}${lift === null ? "" : `: ${timesChance(lift)}`}`;

// One more citation on both sides keeps pairs with few pale.
const shadeOf = ({ citations, expected }) => data.captions.shades.findLast(({ least }) => (citations + 1) / (expected + 1) >= least);

export function flowsFigure(room) {
  const { themes, captions } = data;
  const flows = themes.map((source) => themes.map((target) => flowOf(source.number, target.number)));
  const indent = widestOf(themes.map(({ number }) => `${number}0`));
  const right = themes[0].grade ? widestOf(["Stability", ...themes.map(({ grade }) => grade)]) + 8 : 1;
  const least = Math.max(widestOf(flows.flat().map(({ citations }) => `${citations}`)) + 5, indent, SMALLEST_SQUARE);
  const spare = room - TITLE_ROOM - right;
  const names = Math.min(indent + widestOf(themes.map(({ name }) => name)) + 10, Math.max(spare - least * themes.length, NARROWEST_NAMES));
  const side = Math.min(Math.max((spare - names) / themes.length, least), LARGEST_SQUARE);
  const xOf = (column) => TITLE_ROOM + names + column * side;
  const labels = themes.map((theme) => numberedName(theme, names - 8, { fill: INK }, indent));
  const heights = labels.map(({ height }) => Math.max(height + 5, Math.min(side, 26)));
  const boxOf = (row, column) => ({ x: xOf(column), width: side, height: heights[row] });
  const square = (row) => (flow, column) => {
    const [source, target, { fill, ink }] = [themes[row], themes[column], shadeOf(flow)];
    const reading = `From ${source.name}\nto ${target.name}\n${flowInWords(flow)}`;
    return svg(
      "a", { href: address("citations", source.number, target.number), "data-reading": reading, "aria-label": reading },
      svg("rect", { ...boxOf(row, column), fill, stroke: LINE, "stroke-width": 0.6 }),
      flow.citations > 0 && centred(xOf(column + 0.5), heights[row] / 2 + 4, flow.citations, { fill: ink }),
    );
  };
  const layer = (draw) => piled(heights.map((height, row) => ({ height, node: draw(row) })));
  const squares = layer((row) => [
    moved(TITLE_ROOM, (heights[row] - labels[row].height) / 2, labels[row].node), flows[row].map(square(row)),
    themes[row].grade && caption(xOf(themes.length) + 7, heights[row] / 2 + 4, themes[row].grade),
  ]);
  const boxes = layer((row) => flows[row].map((flow, column) => flow.standsOut && svg("rect", { ...boxOf(row, column), ...BOXED })));
  return {
    title: "Citations between themes", width: Math.round(xOf(themes.length) + right), height: HEADER + squares.height + 1,
    node: [
      centred(xOf(themes.length / 2), 11, "Cited theme"), uprightTitle(HEADER + squares.height / 2, "Citing theme"),
      themes.map(({ number }, column) => centred(xOf(column + 0.5), HEADER - 7, number)),
      themes[0].grade && caption(xOf(themes.length) + 7, HEADER - 7, "Stability", { fill: INK }),
      moved(0, HEADER, svg("g", { "data-arrows": themes.length }, squares.node), boxes.node),
    ],
    key: [...captions.shades.map(({ fill, words }) => [swatch({ fill, stroke: SOFT, "stroke-width": 0.6 }), words]), [swatch(BOXED), captions.boxed]],
    notes: [themes.some(({ stability }) => stability === null) && "Themes merged in the page are not tested."],
    method: [data.flows.note, captions.stability.theme],
  };
}
