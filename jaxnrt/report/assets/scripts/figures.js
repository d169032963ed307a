// A figure in a card, and the same figure drawn for print.
// A figure is { title, width, height, node, key }, with a key as keyBlock takes it. It may have a
// `legend` and a list of `notes`, and for print alone a `subtitle` and a list `method`.
import { drawing, FONT, INK, keyBlock, moved, paragraph, piled, roomFor } from "./charts.js";
import { figureTools, tableTool } from "./downloads.js";
import { card, html, small, svg } from "./elements.js";

// So text is 7 points, and figures are 88 or 180 mm wide, as a journal's column and page are.
const [MM_PER_PIXEL, PRINT_MARGIN, BLOCK_GAP] = [0.225, 6, 9];
export const [COLUMN_WIDTH, PAGE_WIDTH] = [88, 180].map((mm) => mm / MM_PER_PIXEL - 2 * PRINT_MARGIN);

const notesOf = ({ legend, notes = [] }, method = []) => [legend, [...notes, ...method].filter(Boolean).join(" ")].filter(Boolean);
const withKey = (figure, room) => [figure, figure.key.length > 0 && keyBlock(figure.key, room, figure.keyColumns)].filter(Boolean);

// With its title, key and notes, and nothing that only a pointer needs.
export function forPrint(figure) {
  const width = Math.max(figure.width, COLUMN_WIDTH);
  const title = paragraph(0, figure.title, width, { fill: INK, "font-size": 14, "font-weight": 700 });
  const top = piled([title, figure.subtitle && paragraph(0, figure.subtitle, width, { fill: INK })].filter(Boolean));
  const notes = notesOf(figure, figure.method).map((words) => paragraph(0, words, width));
  const { node, height } = piled([top, ...withKey(figure, width), piled(notes)], BLOCK_GAP);
  const [across, down] = [width, height].map((size) => size + 2 * PRINT_MARGIN);
  const inMm = (size) => `${(size * MM_PER_PIXEL).toFixed(1)}mm`;
  const sheet = svg(
    "svg", { width: inMm(across), height: inMm(down), viewBox: `0 0 ${across} ${down}`, "font-family": FONT },
    svg("title", {}, figure.title), svg("rect", { width: across, height: down, fill: "#fff" }), moved(PRINT_MARGIN, PRINT_MARGIN, node),
  );
  for (const target of sheet.querySelectorAll(".group")) target.remove();
  for (const link of sheet.querySelectorAll("a")) link.replaceWith(...link.childNodes);
  return sheet;
}

// `draw` makes the figure for a width, so what is saved does not depend on the window.
export function figureCard(title, file, draw, rows, { across = 1, above } = {}) {
  const shown = draw(roomFor(across));
  const { node, height } = piled(withKey(shown, Math.min(shown.width, roomFor(across))), BLOCK_GAP);
  const chart = drawing(shown.title, shown.width, height, node);
  chart.forPrint = () => forPrint(draw(across === 1 ? PAGE_WIDTH : COLUMN_WIDTH));
  const holder = html("div", { class: shown.width > roomFor(across) ? "wide" : undefined }, chart);
  return card(title, [figureTools(file, chart), tableTool(file, rows)], above, holder, notesOf(shown).map((words) => small(words)));
}
