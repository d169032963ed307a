// The charts of the runs, step by step.
import { axes, moved, roundLevels, swatch, TITLE_ROOM, uprightTitle } from "./charts.js";
import { data } from "./data.js";
import { svg } from "./elements.js";
import { figureCard } from "./figures.js";
import { decimal, levelPercent } from "./formats.js";

const TRACE_HEIGHT = 200;
const runColour = (run) => data.captions.runColours[run];

// `plot` draws into the axes. `marks` are the widest labels of the horizontal one.
function runsCard(title, [xTitle, yTitle], scale, marks, plot, explanation, rows) {
  const draw = (width) => {
    const frame = axes(width - TITLE_ROOM, TRACE_HEIGHT, scale, marks, xTitle);
    return {
      title, width, height: TRACE_HEIGHT, notes: [explanation],
      node: [uprightTitle(TRACE_HEIGHT / 2 - 14, yTitle), moved(TITLE_ROOM, 0, frame.node, plot(frame))],
      key: data.captions.runKey.map(([words, fill]) => [swatch({ fill, y: -2, height: 4 }), words]),
    };
  };
  return figureCard(title, ["runs", title], draw, rows, { across: 2 });
}

function traceCard(title, measure, runs, finest, explanation) {
  const { sweeps } = data.traces;
  const [low, high] = runs.flat().reduce(([least, most], value) => [Math.min(least, value), Math.max(most, value)], [Infinity, -Infinity]);
  const [margin, last] = [Math.max(0.04 * (high - low), finest), sweeps.at(-1)];
  const plot = ({ x, y, addTicks }) => {
    addTicks([last, ...roundLevels(0, last, 1)].map((step) => [step / last, decimal(step)]));
    const points = (values) => values.map((value, place) => [x(sweeps[place] / last), y(value)]).join(" ");
    return runs.map((values, run) => svg("polyline", { points: points(values), stroke: runColour(run), fill: "none" }));
  };
  const scale = { low: low - margin, high: high + margin, finest };
  const digits = Math.max(...roundLevels(scale.low, scale.high, finest).map((level) => decimal(level, 6).split(".")[1]?.length ?? 0));
  scale.format = (level) => level.toFixed(digits).replace("-", "−");
  const rows = () => runs.flatMap((values, run) => values.map((value, place) => ({ run, step: sweeps[place], value })));
  return runsCard(title, ["Step", measure], scale, [decimal(last)], plot, explanation, rows);
}

function histogramCard() {
  const { histogram, fewest } = data.traces;
  const stacks = histogram[0].map((_, place) => histogram.map((run) => run[place] / histogram.length));
  const [slots, most] = [stacks.length, fewest + stacks.length - 1];
  const plot = ({ x, y, addTicks }) => {
    addTicks(roundLevels(fewest, most, 1).map((count) => [(count - fewest + 0.5) / slots, `${count}`]));
    return stacks.map((shares, place) => {
      let top = 0;
      const bar = { x: x((place + 0.08) / slots), width: x(0.84 / slots) - x(0) };
      return shares.map((share, run) => svg("rect", { ...bar, y: y((top += share)), height: y(0) - y(share), fill: runColour(run) }));
    });
  };
  const scale = { low: 0, high: 1.05 * Math.max(...stacks.map((shares) => shares.reduce((a, b) => a + b))), finest: 0.001, format: levelPercent };
  const rows = () => histogram.flatMap((shares, run) => shares.map((share, place) => ({ run, topics: fewest + place, share })));
  const titles = ["Number of topics", "Share of the steps"];
  return runsCard("How often each number of topics came up", titles, scale, [`${most}`], plot, "The steps of all runs are counted together.", rows);
}

export function runCards() {
  const { counts, fit } = data.traces;
  return [
    traceCard("Fit to the text, step by step", "Log-likelihood per word (nats)", fit, 0.0001, "Higher is better. A settled run ends level."),
    counts && [traceCard("Number of topics, step by step", "Number of topics", counts, 1, "A settled run wanders about one level."), histogramCard()],
  ];
}
