// The map of the documents. Positions come as whole numbers, with a disc for each theme.
import { drawing, INK } from "./charts.js";
import { colourOf, data, themeOf } from "./data.js";
import { docs } from "./documents.js";
import { show, svg } from "./elements.js";
import { mapForPrint } from "./map_figure.js";
import { discLabel, titleLabels } from "./map_labels.js";
import { explore } from "./map_reading.js";
import { zoomable } from "./map_zoom.js";
import { keepOnLeaving, keptState } from "./visits.js";

const [MAP_MARGIN, LARGEST_DOT, LARGEST_TITLED_DOT] = [10, 16, 11];
// Titles appear from this zoom on. At the deepest, dots lie so many pixels apart that all have one.
const [TITLED_ZOOM, WIDEST_SPACING] = [2, 220];

function projection(discs, width, tallest, shortest) {
  const reach = (axis, sign) => sign * Math.max(...discs.map((disc) => sign * disc[axis] + disc[2]));
  const [left, right, top, bottom] = [reach(0, -1), reach(0, 1), reach(1, -1), reach(1, 1)];
  const scale = Math.min((width - 2 * MAP_MARGIN) / (right - left), (tallest - 2 * MAP_MARGIN) / (bottom - top));
  const height = Math.max(Math.ceil(scale * (bottom - top) + 2 * MAP_MARGIN), shortest);
  const project = (x, y) => [width / 2 + scale * (x - (left + right) / 2), height / 2 + scale * (y - (top + bottom) / 2)];
  return { scale, project, height };
}

// One path holds a theme's dots, since a hundred thousand elements would be slow.
function dotsPath(dots, colour, size, opacity) {
  const d = dots.map(([, x, y]) => `M${x.toFixed(1)} ${y.toFixed(1)}h.01`).join("");
  return svg("path", { d, stroke: colour, "stroke-width": size, "stroke-linecap": "round", opacity });
}

// `only` is a theme to fill the map. `marked` is a document to show with its `linked` ones.
export function documentMap(width, tallest, { only, marked, linked = [], shortest = 0 } = {}) {
  const themes = only ? [only] : data.themes;
  // Themes that were merged in the page keep a disc each.
  const discs = themes.flatMap((theme) => theme.parts.map(({ disc, documents }) => ({ theme, disc, documents })));
  const { scale, project, height } = projection(discs.map(({ disc }) => disc), width, tallest, shortest);
  const isDrawn = (row) => (only ? docs.theme[row] === only.number : themeOf(docs.theme[row]));
  const spots = new Map(docs.rows.filter(isDrawn).map((row) => [row, project(docs.x[row], docs.y[row])]));
  const spacing = scale * discs[0].disc[2] * Math.sqrt(Math.PI / discs[0].documents);
  const isMarked = spots.has(marked);
  const view = { zoom: 1, x: 0, y: 0, ...(keptState("map")?.width === width && keptState("map")) };
  const zoomed = ([x, y]) => [view.zoom * x + view.x, view.zoom * y + view.y];
  const layer = svg("g");
  const map = drawing(only ? `Map of ${only.name}` : "Map of the documents, by theme", width, height, layer);

  function markedWithLinks(size) {
    const [x1, y1] = zoomed(spots.get(marked));
    const link = (row) => {
      const [x2, y2] = zoomed(spots.get(row));
      return [svg("line", { x1, y1, x2, y2, stroke: INK, opacity: 0.3 }), dotsPath([[row, x2, y2]], colourOf(docs.theme[row]), size + 3, 1)];
    };
    return [linked.filter((row) => spots.has(row)).map(link), svg("circle", { cx: x1, cy: y1, r: 6, fill: INK, stroke: "#fff", "stroke-width": 2 })];
  }

  function paint() {
    const hasTitles = only || view.zoom >= TITLED_ZOOM;
    const size = Math.min(Math.max(0.7 * spacing * view.zoom, 1), hasTitles ? LARGEST_TITLED_DOT : LARGEST_DOT);
    const visible = new Map(themes.map(({ number }) => [number, []]));
    spots.forEach((spot, row) => {
      const [x, y] = zoomed(spot);
      if (x > -size && y > -size && x < width + size && y < height + size) visible.get(docs.theme[row]).push([row, x, y]);
    });
    const circles = discs.map(({ theme, disc }) => ({ theme, centre: zoomed(project(...disc)), radius: view.zoom * scale * disc[2] }));
    const names = only ? [] : circles.map(({ theme, centre, radius }) => discLabel(theme, centre, isMarked && !hasTitles ? 0 : radius));
    const standing = ([row]) => (row === marked ? Number.MAX_VALUE : docs.citedBy[row]);
    const leading = () => [...visible.values()].flat().sort((a, b) => standing(b) - standing(a));
    show(
      layer,
      circles.map(({ theme, centre: [cx, cy], radius }) => svg("circle", { cx, cy, r: radius + 1, fill: colourOf(theme.number), opacity: 0.08 })),
      [...visible].map(([number, dots]) => dotsPath(dots, colourOf(number), size, isMarked ? 0.25 : hasTitles ? 0.5 : 0.62)),
      isMarked && markedWithLinks(size),
      hasTitles && titleLabels(leading(), names.map(({ box }) => box), width, height, size),
      names.map(({ node }) => node),
    );
    map.dataset.zoom = view.zoom;
    map.dispatchEvent(new Event("painted"));
  }

  paint();
  const zooming = zoomable(map, view, Math.max(WIDEST_SPACING / spacing, TITLED_ZOOM), paint);
  const reading = explore(map, spots, keptState("map")?.row ?? marked, { zoomed, ...zooming });
  keepOnLeaving("map", () => ({ ...view, width, row: reading() }));
  map.forPrint = () => mapForPrint(map, themes, isMarked ? marked : undefined);
  return map;
}
