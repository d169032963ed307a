// How the themes changed, or differ between groups.
import { address } from "./addresses.js";
import { INK, moved, numberedName, paragraph, piled, SOFT, TITLE_ROOM, uprightTitle } from "./charts.js";
import { colourOf, data } from "./data.js";
import { choices, heading, html, note, small, svg, text } from "./elements.js";
import { figureCard } from "./figures.js";
import { percent } from "./formats.js";
import { withGrade } from "./labels.js";
import { categoryChart, leastChartWidth, seriesRows, SHARE_TITLE, trendChart, trendKey } from "./trend_charts.js";

const [NARROWEST_PANEL, LOWEST_PANEL, MOST_ACROSS, PANEL_GAP, SINGLE_HEIGHT] = [175, 112, 4, 12, 200];
const DIRECTION_COLOURS = { rising: "#1d7149", falling: "#b5432e" };

export const changeInWords = ({ spans }, { early, late }) =>
  `${percent(early)} in ${spans[0]}, ${percent(late)} in ${spans[1]}`;

// A topic's series is not tested, and has no `direction`.
const isTested = (trend, series) => trend.isOrdered && "direction" in series;
// A bare "stable" would read as a flat trend.
const verdictOn = (trend, series, kind, { grade }) =>
  withGrade(isTested(trend, series) && (series.direction || (series.isUntested ? "not tested since the merge" : "no clear trend")), { grade: grade && `${grade} ${kind}` });

const themeRows = (trend, { number, name, grade, stability }) => seriesRows(trend, trend.themes[number]).map((row) =>
  ({ theme: number, name, ...row, direction: trend.themes[number].direction, stability: grade ? stability : null }));

// One series, as in the view of a theme or a topic. `kind` is "theme" or "topic".
export function trendCard(trend, series, kind, named, colour, ...above) {
  const { number, name } = named;
  const [{ axis }, { captions }, verdict] = [trend, data, verdictOn(trend, series, kind, named)];
  const overTime = (width) => ({
    node: [uprightTitle(SINGLE_HEIGHT / 2 - 14, SHARE_TITLE), moved(TITLE_ROOM, 0, trendChart(trend, series, colour, width - TITLE_ROOM, SINGLE_HEIGHT))],
    height: SINGLE_HEIGHT,
  });
  const draw = (width) => ({
    ...(trend.isOrdered ? overTime(width) : categoryChart(trend, series, colour, width)), width,
    title: `${kind === "theme" ? "Theme" : "Topic"} ${number}: ${name}`,
    subtitle: [`Its share ${axis.scope}`, verdict].filter(Boolean).join(" · "),
    key: trendKey(trend, [series], colour, !trend.isOrdered),
    notes: [axis.note, kind === "topic" && `A document counts if ${data.aboutPercent}% or more of its words are in the topic.`],
    method: [isTested(trend, series) && captions.directions, captions.stability[kind]],
  });
  const rows = () => (kind === "theme" ? themeRows(trend, named) : seriesRows(trend, series));
  return figureCard(["By ", text(trend.name)], [kind, number, name, "by", trend.name], draw, rows, { across: 2, above });
}

function panelHeading(trend, theme, width) {
  const series = trend.themes[theme.number];
  const [name, verdict] = [numberedName(theme, width, { fill: INK, "font-size": 12, "font-weight": 700 }), verdictOn(trend, series, "theme", theme)];
  const link = svg("a", { href: address("theme", theme.number) }, name.node);
  const looks = { fill: DIRECTION_COLOURS[series.direction] ?? SOFT, "font-weight": series.direction ? 700 : 400 };
  return piled([{ ...name, node: link }, verdict && paragraph(0, verdict, width, looks)].filter(Boolean));
}

function panelsFigure(trend, room) {
  const rank = ({ number }) => ["rising", "", "falling"].indexOf(trend.themes[number].direction);
  const themes = [...data.themes].sort((a, b) => rank(a) - rank(b));
  const [inner, least] = [room - TITLE_ROOM + PANEL_GAP, Math.max(leastChartWidth(trend), NARROWEST_PANEL) + PANEL_GAP];
  const across = Math.max(Math.min(Math.floor(inner / least), MOST_ACROSS, themes.length), 1);
  const pitch = Math.max(inner / across, least);
  const [width, height] = [pitch - PANEL_GAP, themes.length > across ? Math.max(room / 8, LOWEST_PANEL) : SINGLE_HEIGHT];
  const row = (_, place) => {
    const members = themes.slice(place * across, (place + 1) * across);
    const headings = members.map((theme) => panelHeading(trend, theme, width));
    const above = Math.max(...headings.map((one) => one.height)) + 2;
    // The last panel of each column has the axis title, whichever row it is in.
    const isLast = (column) => (place + 1) * across + column >= themes.length;
    const node = members.map(({ number }, column) => svg(
      "g", { class: "panel", transform: `translate(${TITLE_ROOM + column * pitch} 0)` },
      headings[column].node, moved(0, above, trendChart(trend, trend.themes[number], colourOf(number), width, height, isLast(column))),
    ));
    return { node, height: above + height - (isLast(across - 1) ? 0 : TITLE_ROOM) };
  };
  const grid = piled(Array.from({ length: Math.ceil(themes.length / across) }, row), PANEL_GAP);
  return {
    title: `Each theme's share of the documents, ${trend.axis.scope}`,
    width: Math.round(TITLE_ROOM + across * pitch - PANEL_GAP), height: grid.height,
    node: [uprightTitle(grid.height / 2, SHARE_TITLE), svg("g", { "data-arrows": across }, grid.node)],
    key: trendKey(trend, themes.map(({ number }) => trend.themes[number])),
    legend: trend.axis.legend, notes: [trend.axis.note],
    method: [data.captions.ownScales, trend.isOrdered && data.captions.directions, data.captions.stability.theme],
  };
}

export function trendsView(column) {
  if (!data.trends.length) {
    const remedy = ["To see change, fit again with ", html("code", {}, "--trend-column"), "."];
    return [heading("How did the themes change?"), note("These documents came without two or more years or other groups to compare. ", remedy)];
  }
  const place = Math.max(data.trends.findIndex(({ name }) => name === column), 0);
  const trend = data.trends[place];
  const rows = () => data.themes.flatMap((theme) => themeRows(trend, theme));
  return [
    heading(trend.isOrdered ? "How did the themes change?" : "How do the groups differ?"),
    note(
      "Each point is a theme's share of a group's documents, and its band is a 90% interval. Each chart has its own scale. ",
      trend.isOrdered && "A theme is called rising or falling only if chance would rarely give any theme so steady a change.",
    ),
    choices(data.trends.map(({ name }) => [name, address("trends", name)]), place),
    figureCard(["By ", text(trend.name)], ["themes by", trend.name], (width) => panelsFigure(trend, width), rows, { above: trend.notices.map((line) => small(line)) }),
  ];
}
