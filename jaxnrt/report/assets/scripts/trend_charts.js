// A share of each group's documents. A series has counts, shares, low and high for each group.
// A trend's `axis` is a GroupAxis of captions.py, whose `runs` hold the groups that set the scale.
import { axes, centred, INK, LINE, moved, paragraph, roundLevels, SOFT, swatch, textWidth, TITLE_ROOM, widestOf } from "./charts.js";
import { data } from "./data.js";
import { svg } from "./elements.js";
import { counted, decimal, levelPercent, percent } from "./formats.js";

export const SHARE_TITLE = "Share of the documents";
const [BAND_OPACITY, LEVELS_ROOM, FINEST_SHARE, LEAST_TOP] = [0.3, 34, 0.001, 0.01];

function groupReading({ labels, totals }, { counts, shares, low, high }, group) {
  if (!totals[group]) return `${labels[group]}: no documents`;
  const among = `${decimal(counts[group])} of ${counted(totals[group], "document")}`;
  return `${labels[group]}: ${among}, ${percent(shares[group])}\n${data.captions.interval}: ${percent(low[group])} to ${percent(high[group])}`;
}

const readable = (trend, series, group, box) =>
  svg("rect", { ...box, class: "group", "data-reading": groupReading(trend, series, group) });

const highestOf = ({ axis }, values) => Math.max(...axis.runs.flat().map((group) => values[group]), LEAST_TOP);
const scaleTop = (trend, { high }) => Math.min(1.05 * highestOf(trend, high), 1);

const shareDot = (fill) => svg("circle", { r: 2, fill });
const fewRing = (stroke) => svg("circle", { r: 2.2, fill: "#fff", stroke });
const offArrow = (stroke, isAcross) => svg("path", { d: isAcross ? "M3 0l-6 3v-6z" : "M0 -3l3 6h-6z", fill: "#fff", stroke });

// `at(group, share)` gives a point.
function seriesMarks(trend, series, colour, at) {
  const [{ shares, low, high }, { runs }, top] = [series, trend.axis, scaleTop(trend, series)];
  // A band reaches past its ends, so that a single group has one too.
  const edge = (run, ends) => [at(run[0] - 0.25, ends[run[0]]), ...run.map((group) => at(group, ends[group])), at(run.at(-1) + 0.25, ends[run.at(-1)])];
  const symbol = (share, group) =>
    (share > top ? offArrow(colour, at(0, 0)[0] !== at(0, top)[0]) : runs.some((run) => run.includes(group)) ? shareDot(colour) : fewRing(colour));
  return [
    runs.map((run) => [
      svg("polygon", { class: "band", points: [...edge(run, high), ...edge(run, low).reverse()].join(" "), fill: colour, "fill-opacity": BAND_OPACITY }),
      svg("polyline", { points: run.map((group) => at(group, shares[group])).join(" "), fill: "none", stroke: colour, "stroke-width": 1.2 }),
    ]),
    svg("g", { class: "points" }, shares.map((share, group) => trend.totals[group] > 0 && moved(...at(group, Math.min(share, top)), symbol(share, group)))),
  ];
}

export function trendKey(trend, everySeries, colour = SOFT, isAcross = false) {
  const { interval, offScale } = data.captions;
  return [
    [[trend.isOrdered && svg("path", { d: "M-8 0h16", stroke: colour }), shareDot(colour)], "share"],
    [swatch({ fill: colour, "fill-opacity": BAND_OPACITY }), interval],
    trend.axis.few && [fewRing(colour), trend.axis.few],
    everySeries.some((series) => Math.max(...series.shares) > scaleTop(trend, series)) && [offArrow(colour, isAcross), offScale],
  ].filter(Boolean);
}

// Every category needs its label, and time needs its first and its last.
export const leastChartWidth = ({ axis, isOrdered }) =>
  LEVELS_ROOM + Math.max(4 + widestOf(axis.marks) * (isOrdered ? 3.5 : 1.05 * axis.marks.length), textWidth(axis.title));

// The groups run from left to right.
export function trendChart(trend, series, colour, width, height, hasTitle = true) {
  const { marks, ticks, breaks, title } = trend.axis;
  const scale = { low: 0, high: scaleTop(trend, series), finest: FINEST_SHARE, format: levelPercent, left: LEVELS_ROOM };
  const { node, x, y, addTicks } = axes(width, height, scale, trend.isOrdered ? marks : [], hasTitle && title);
  const [slot, middle] = [x(1 / marks.length) - x(0), (group) => (group + 0.5) / marks.length];
  const strides = Object.keys(ticks);
  const stride = strides.find((one) => one * slot >= widestOf(marks) + 8) ?? strides.at(-1);
  addTicks(ticks[stride].map((group) => [middle(group), marks[group]]), trend.isOrdered ? undefined : 0);
  const gap = (group) => svg("path", { class: "break", d: `M${x(group / marks.length)} ${y(0)}V${y(1)}`, stroke: SOFT, "stroke-dasharray": "1 2" });
  return [
    node, breaks.map(gap), seriesMarks(trend, series, colour, (group, share) => [x(middle(group)), y(share)]),
    marks.map((_, group) => readable(trend, series, group, { x: x(group / marks.length), y: y(1), width: slot, height: y(0) - y(1) })),
  ];
}

// One series has the room to name each category in full, in a row of its own.
export function categoryChart(trend, series, colour, width) {
  const labels = trend.labels.map((label, group) => paragraph(0, `${label} (n\xa0=\xa0${decimal(trend.totals[group])})`, 0.58 * width, { fill: INK }));
  const edges = labels.reduce((found, { height }) => [...found, found.at(-1) + height + 6], [0]);
  const [left, top, bottom] = [Math.max(...labels.map((label) => label.width)) + 10, scaleTop(trend, series), edges.at(-1)];
  const x = (share) => left + (share / top) * (width - 15 - left);
  const at = (place, share) => [x(share), (edges[Math.round(place)] + edges[Math.round(place) + 1]) / 2 + 20 * (place - Math.round(place))];
  const levels = roundLevels(0, top, Math.max(FINEST_SHARE, (top * LEVELS_ROOM) / (x(top) - left)));
  const node = [
    levels.map((level) => [svg("path", { d: `M${x(level)} 0V${bottom}`, stroke: level ? LINE : SOFT }), centred(x(level), bottom + 13, levelPercent(level))]),
    centred(Math.min(x(top / 2), width - textWidth(SHARE_TITLE) / 2), bottom + 13 + TITLE_ROOM, SHARE_TITLE),
    labels.map((label, group) => moved(0, edges[group] + 3, label.node)),
    seriesMarks(trend, series, colour, at),
    labels.map((_, group) => readable(trend, series, group, { y: edges[group], width, height: edges[group + 1] - edges[group] })),
  ];
  return { node, height: bottom + 18 + TITLE_ROOM };
}

export function sparkline(trend, { shares }, colour) {
  const [top, large] = [highestOf(trend, shares), trend.axis.runs.flat()];
  const bar = (share, group) => {
    const height = 22 * Math.min(share / top, 1);
    return svg("rect", { x: group, y: 22 - height, width: 0.8, height, fill: colour, opacity: large.includes(group) ? 0.85 : 0.25 });
  };
  const box = { viewBox: `0 0 ${shares.length} 22`, preserveAspectRatio: "none", class: "sparkline", "aria-hidden": true };
  return svg("svg", box, shares.map(bar));
}

export const seriesRows = (trend, { counts, shares, low, high }) => trend.labels.map((group, place) => {
  const total = trend.totals[place];
  const known = (values) => (total ? values[place] : null);
  return { column: trend.name, group, documents: counts[place], total, share: known(shares), low: known(low), high: known(high) };
});
