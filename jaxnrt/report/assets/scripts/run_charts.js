// The charts of the runs, step by step.
import { axes, drawing, roomFor, roundLevels } from "./charts.js";
import { colourOf, data } from "./data.js";
import { figureTools, tableTool } from "./downloads.js";
import { card, html, small, svg } from "./elements.js";
import { decimal, levelPercent } from "./formats.js";

const TRACE_HEIGHT = 170;

function runsCard(title, node, explanation, rows) {
  const chart = drawing(title, roomFor(2), TRACE_HEIGHT, node);
  const key = (_, run) => [html("span", { class: "grade", style: `--shade: ${colourOf(run)}` }, `run ${run}`), " \u2003"];
  const legend = data.traces.fit.length > 1 && small(data.traces.fit.map(key));
  return card(title, [figureTools(["runs", title], chart), tableTool(["runs", title], rows)], chart, legend, small(explanation));
}

function traceCard(title, runs, finest, explanation) {
  const { sweeps } = data.traces;
  const [low, high] = [Math.min(...runs.flat()), Math.max(...runs.flat())];
  const levels = low === high ? [low - 1, low, low + 1] : roundLevels(low, high, finest);
  const { node, x, y, tick } = axes(roomFor(2), TRACE_HEIGHT, levels, (level) => decimal(level, 6));
  const point = (value, place) => `${x((sweeps[place] - 1) / (sweeps.at(-1) - 1 || 1))},${y(value)}`;
  runs.forEach((values, run) =>
    node.append(svg("polyline", { points: values.map(point).join(" "), stroke: colourOf(run), fill: "none", "stroke-width": 1.3 })));
  tick(0, "start", "step 1");
  tick(1, "end", decimal(sweeps.at(-1)));
  const rows = () => runs.flatMap((values, run) => values.map((value, place) => ({ run, step: sweeps[place], value })));
  return runsCard(title, node, explanation, rows);
}

function histogramCard() {
  const { histogram, fewest } = data.traces;
  const slots = histogram[0].length;
  const stacks = histogram[0].map((_, place) => histogram.map((run) => run[place] / histogram.length));
  const levels = roundLevels(0, Math.max(...stacks.map((shares) => shares.reduce((a, b) => a + b))), 0.01);
  const { node, tick, column } = axes(roomFor(2), TRACE_HEIGHT, levels, levelPercent);
  stacks.forEach((shares, place) => {
    let top = 0;
    shares.forEach((share, run) => node.append(column(place, slots, top, (top += share), { fill: colourOf(run) })));
    if (place % Math.ceil(slots / 8) === 0) tick((place + 0.5) / slots, "middle", fewest + place);
  });
  const rows = () => histogram.flatMap((shares, run) => shares.map((share, place) => ({ run, topics: fewest + place, share })));
  return runsCard("How often each number came up", node, "The share of the steps with each number of topics.", rows);
}

export function runCards() {
  const { counts, fit } = data.traces;
  return [
    traceCard("Fit to the text, step by step", fit, 0.0001, "The log-likelihood per word; higher is better. It should end level."),
    counts && [traceCard("Number of topics, step by step", counts, 1, "A settled run wanders about one level."), histogramCard()],
  ];
}
