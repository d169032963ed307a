// The map at its full size, of all themes or of one.
import { address } from "./addresses.js";
import { roomFor } from "./charts.js";
import { data, themeOf } from "./data.js";
import { docs } from "./documents.js";
import { figureTools, tableTool } from "./downloads.js";
import { card, heading, html, note } from "./elements.js";
import { themeLink } from "./labels.js";
import { documentFields, heldNote } from "./lists.js";
import { documentMap } from "./map.js";
import { zoomTools } from "./map_zoom.js";

// On a phone, the zoomed map needs more height than the whole one.
const LEAST_HEIGHT = 480;
export const MAP_HELP = "Each dot is a document. Point at one, tap it or use the arrow keys to read it. Zoom in by wheel or pinch to see titles, and drag to move.";

export function mapView(number) {
  const only = number ? themeOf(Number(number)) : undefined;
  const map = documentMap(roomFor(), Math.max(innerHeight - 280, LEAST_HEIGHT), { only, shortest: LEAST_HEIGHT });
  const rows = () => docs.rows.filter((row) => (only ? docs.theme[row] === only.number : themeOf(docs.theme[row])));
  const file = only ? ["theme", only.number, only.name, "map"] : ["map of documents"];
  const table = tableTool(file, () => rows().map((row) => ({ ...documentFields(row), x: docs.x[row], y: docs.y[row] })));
  const enlarge = (theme) => html("div", {}, themeLink(theme.number, address("map", theme.number)));
  return [
    heading("Map of the documents"),
    note(MAP_HELP, " A disc's area is its theme's size. Like themes, and like documents within a theme, tend to lie together, but distances are not to scale."),
    card(only ? themeLink(only.number) : "All themes", [only && html("a", { href: address("map") }, "All themes"), figureTools(file, map), table, zoomTools(map)], map, heldNote()),
    card("Enlarge a theme", [], html("div", { class: "legend", "data-arrows": 1 }, data.themes.map(enlarge))),
  ];
}
