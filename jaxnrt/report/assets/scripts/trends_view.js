// How the themes changed, or differ between groups.
import { address } from "./addresses.js";
import { caption, drawing, INK, roomFor } from "./charts.js";
import { colourOf, data } from "./data.js";
import { figureTools, tableTool } from "./downloads.js";
import { card, choices, heading, html, note, small, svg, text } from "./elements.js";
import { percent, shortened } from "./formats.js";
import { seriesRows, trendChart, trendHeight } from "./trend_charts.js";

const [NARROWEST_PANEL, PANEL_GAP, PANEL_HEADING] = [260, 28, 40];
const DIRECTION_COLOURS = { rising: "#1d7149", falling: "#b5432e" };

export const changeInWords = ({ spans }, { early, late }) =>
  `${percent(early)} in ${spans[0]}, ${percent(late)} in ${spans[1]}`;

// One series, as in the view of a theme or a topic. `kind` is "theme" or "topic".
export function trendCard(trend, series, kind, { number, name }, colour, ...above) {
  const file = [kind, number, name, "by", trend.name];
  const [width, height] = [roomFor(2), trendHeight(trend, 170)];
  const chart = drawing(`${name}: share of the documents, by ${trend.name}`, width, height, trendChart(trend, series, colour, width, height));
  const tools = [figureTools(file, chart), tableTool(file, () => seriesRows(trend, series))];
  return card(["By ", text(trend.name)], tools, above, chart, small("The share of each group's documents, with its 90% interval."));
}

function panels(trend) {
  const room = roomFor();
  const across = Math.min(Math.max(Math.floor((room + PANEL_GAP) / (NARROWEST_PANEL + PANEL_GAP)), 1), data.themes.length);
  const [width, height] = [(room + PANEL_GAP) / across - PANEL_GAP, trendHeight(trend, 120)];
  const pitch = height + PANEL_HEADING + PANEL_GAP;
  const rank = ({ number }) => ["rising", "", "falling"].indexOf(trend.themes[number].direction);
  const panel = ({ number, name }, place) => {
    const series = trend.themes[number];
    const title = caption(0, 13, shortened(`${number}  ${name}`, Math.floor(width / 7.2)), { fill: INK, "font-size": 13, "font-weight": 700 });
    const verdict = trend.isOrdered && caption(0, 30, series.direction || "no clear trend", { fill: DIRECTION_COLOURS[series.direction] ?? "#586574" });
    return svg(
      "g", { transform: `translate(${(place % across) * (width + PANEL_GAP)} ${Math.floor(place / across) * pitch})` },
      svg("a", { href: address("theme", number), "data-reading": name }, title), verdict,
      svg("g", { transform: `translate(0 ${verdict ? PANEL_HEADING : 22})` }, trendChart(trend, series, colourOf(number), width, height)),
    );
  };
  const ordered = [...data.themes].sort((a, b) => rank(a) - rank(b));
  const total = Math.ceil(ordered.length / across) * pitch - PANEL_GAP;
  return drawing(`Each theme's share of the documents, by ${trend.name}`, room, total, svg("g", { "data-arrows": across }, ordered.map(panel)));
}

export function trendsView(column) {
  if (!data.trends.length) {
    const remedy = ["To see change, fit again with ", html("code", {}, "--trend-column"), "."];
    return [heading("How did the themes change?"), note("These documents came without two or more years or other groups to compare. ", remedy)];
  }
  const place = Math.max(data.trends.findIndex(({ name }) => name === column), 0);
  const trend = data.trends[place];
  const [chart, file] = [panels(trend), ["themes by", trend.name]];
  const rows = () => data.themes.flatMap(({ number, name }) =>
    seriesRows(trend, trend.themes[number]).map((row) => ({ theme: number, name, ...row, direction: trend.themes[number].direction })));
  return [
    heading(trend.isOrdered ? "How did the themes change?" : "How do the groups differ?"),
    note(
      "Each bar is a theme's share of a group's documents, and its line is a 90% interval. Pale bars rest on few documents, and each chart has its own scale. ",
      trend.isOrdered && "A theme is called rising or falling only if chance would rarely give any theme so steady a change.",
    ),
    choices(data.trends.map(({ name }) => [name, address("trends", name)]), place),
    card(["By ", text(trend.name)], [figureTools(file, chart), tableTool(file, rows)], trend.notices.map((line) => small(line)), chart),
  ];
}
