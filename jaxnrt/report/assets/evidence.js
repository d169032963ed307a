const RUN_COLOURS = ["#2563a8", "#d9822b", "#2e7d5b", "#8e5bb5", "#b5432e", "#586574"];
const runColour = (run) => RUN_COLOURS[run % RUN_COLOURS.length];

function runLegend() {
  const key = (_, run) => [html("span", { class: "grade", style: `--shade: ${runColour(run)}` }, `run ${run}`), " \u2003"];
  return data.traces.fit.length > 1 && small(data.traces.fit.map(key));
}

function traceChart(description, runs, finest) {
  const { sweeps } = data.traces;
  const low = Math.min(...runs.map((run) => Math.min(...run)));
  const high = Math.max(...runs.map((run) => Math.max(...run)));
  const levels = low === high ? [low - 1, low, low + 1] : roundLevels(low, high, finest);
  const { node, x, y, tick } = chart(description, 150, levels, levelNumber);
  runs.forEach((values, run) => {
    const point = (value, place) => `${x((sweeps[place] - 1) / (sweeps.at(-1) - 1 || 1))},${y(value)}`;
    node.append(svg("polyline", { points: values.map(point).join(" "), stroke: runColour(run) }));
  });
  tick(0, "start", "step 1");
  tick(1, "end", decimal(sweeps.at(-1)));
  return [node, runLegend()];
}

function histogramChart() {
  const { histogram, fewest } = data.traces;
  const slots = histogram[0].length;
  const stacks = histogram[0].map((_, place) => histogram.map((run) => run[place] / histogram.length));
  const highest = Math.max(...stacks.map((stack) => stack.reduce((a, b) => a + b)));
  const levels = roundLevels(0, highest, 0.01);
  const { node, tick, column } = chart("Histogram of the number of topics", 150, levels, levelPercent);
  stacks.forEach((stack, place) => {
    let top = 0;
    stack.forEach((share, run) => node.append(column(place, slots, top, (top += share), { fill: runColour(run) })));
    if (place % Math.ceil(slots / 8) === 0) tick((place + 0.5) / slots, "middle", fewest + place);
  });
  return [node, runLegend()];
}

function stabilityBar({ stability, grade }, topic) {
  const describe = () => (bar.title = `${data.names[topic]}: ${grade} (${stability.toFixed(2)})`);
  const level = html("i", { class: gradeClass(topic), style: `--level: ${Math.max(100 * stability, 8)}%` });
  const bar = html("button", { click: () => visitTopic(topic), mouseenter: describe, focus: describe }, level, topic);
  return bar;
}

function drawEvidence() {
  const { counts, fit } = data.traces;
  if (counts) {
    show("count-trace", traceChart("The number of topics at each step", counts, 1));
    show("count-histogram", histogramChart());
  }
  show("fit-trace", traceChart("The log-likelihood at each step", fit, 0.0001));
  if (fit.length > 1) show("stability", data.topics.map(stabilityBar));
}
