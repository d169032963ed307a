// The map as it is shown, with a key of the themes' whole names.
import { INK } from "./charts.js";
import { colourOf, data } from "./data.js";
import { docs, titleOf } from "./documents.js";
import { svg } from "./elements.js";
import { COLUMN_WIDTH, forPrint } from "./figures.js";
import { counted, decimal } from "./formats.js";

const NARROWEST_KEY_COLUMN = 260;

// Word processors and some editors ignore paint-order, and would paint a label's halo over it.
function withPlainHalos(copy) {
  for (const label of copy.querySelectorAll("text[paint-order]")) {
    label.before(label.cloneNode(true));
    label.removeAttribute("stroke");
  }
  return [...copy.childNodes];
}

// `marked` is a document that is shown with its links.
export function mapForPrint(map, themes, marked) {
  const [drawn, { width: whole, height }] = [map.getBBox(), map.viewBox.baseVal];
  const width = Math.min(Math.max(2 * Math.max(whole / 2 - drawn.x, drawn.x + drawn.width - whole / 2) + 8, COLUMN_WIDTH), Math.max(whole, COLUMN_WIDTH));
  const entry = ({ number, name, documents, grade }) =>
    [svg("circle", { r: 4.5, fill: colourOf(number) }), `${number}: ${name} (n\xa0=\xa0${decimal(documents)}${grade && `, ${grade}`})`];
  const ofMarked = marked === undefined ? [] : [[svg("circle", { r: 5, fill: INK }), titleOf(marked)], [svg("path", { d: "M-8 0h16", stroke: INK, opacity: 0.3 }), "a link of that document"]];
  return forPrint({
    title: map.getAttribute("aria-label"), width, height,
    node: svg("svg", { width, height, viewBox: `${(whole - width) / 2} 0 ${width} ${height}` }, withPlainHalos(map.cloneNode(true))),
    key: [...ofMarked, ...themes.map(entry)], keyColumns: Math.min(Math.floor(width / NARROWEST_KEY_COLUMN), themes.length),
    notes: [
      "Each dot is a document, and a disc's area is its theme's size. Like themes, and like documents within a theme, tend to lie together, but distances are not to scale.",
      map.querySelector(".title") && "The documents most cited in this set have titles, where there is room.",
      docs.rows.length < data.numShown && `The map holds ${decimal(docs.rows.length)} of the ${counted(data.numShown, "document")}.`,
      data.captions.stability.theme,
    ],
  });
}
