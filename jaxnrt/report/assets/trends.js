const TRENDS_AT_ONCE = 12;
const change = (topic) => data.trend.halves.late[topic] - data.trend.halves.early[topic];
const byRise = () => [...everyTopic].sort((a, b) => change(b) - change(a));
const paleness = (group) => (data.trend.documents[group] < data.trend.few ? 0.35 : 1);

function groupReading(topic, group) {
  const { labels, shares, documents } = data.trend;
  const size = counted(documents[group], "document");
  return `${labels[group]}: ${percent(shares[topic][group])} of the text of ${size}`;
}

function periodChart(topic) {
  const { labels, halves, name } = data.trend;
  const shares = data.trend.shares[topic];
  const levels = roundLevels(0, Math.max(...shares), 0.0001);
  const { node, tick, column } = chart(`Topic ${topic} by ${name}`, 120, levels, levelPercent);
  shares.forEach((share, group) => {
    const look = { class: "column", fill: "var(--blue)", opacity: paleness(group) };
    const bar = (top, attributes) => column(group, shares.length, 0, top, attributes);
    const reading = svg("title", {}, groupReading(topic, group));
    const target = bar(levels.at(-1), { fill: "transparent" });
    node.append(svg("g", { class: "group" }, reading, target, bar(share, look)));
  });
  const middle = labels.length >> 1;
  tick(0, "start", labels[0]);
  if (labels.length > 4) tick((middle + 0.5) / labels.length, "middle", labels[middle]);
  tick(1, "end", labels.at(-1));
  const half = (shares, place) => [html("b", {}, percent(shares[topic])), ` in ${halves.spans[place]}`];
  return html("div", {}, node, small(half(halves.early, 0), ", then ", half(halves.late, 1)));
}

function categoryChart(topic) {
  const shares = data.trend.shares[topic];
  const rows = shares.map((share, group) => {
    const bar = meter(share / Math.max(...shares));
    bar.style.opacity = paleness(group);
    const title = groupReading(topic, group);
    return [html("bdi", { title }, data.trend.labels[group]), bar, figure(percent(share))];
  });
  return html("div", { class: "words" }, rows);
}

const trendChart = (topic) => (data.trend.halves ? periodChart(topic) : categoryChart(topic));

function drawTrends() {
  const orders = { "Largest first": everyTopic };
  if (data.trend.halves) {
    const rising = byRise();
    orders["Rising most"] = rising;
    orders["Falling most"] = [...rising].reverse();
    const { early, late } = data.trend.halves;
    const line = (topic) =>
      html("p", {}, topicLabel(topic), " ", figure(`${percent(early[topic])} → ${percent(late[topic])}`));
    const moved = [rising[0], rising.at(-1)].filter((topic) => change(topic) !== 0);
    show("in-short-trends", moved.length ? moved.map(line) : small("No topic's share changed."));
  }
  let waiting;
  const card = (topic) => html("div", { class: "card" }, html("h3", {}, topicButton(topic)), trendChart(topic));
  const more = () => {
    byId("trend-charts").append(...waiting.splice(0, TRENDS_AT_ONCE).map(card));
    byId("more-trends").hidden = !waiting.length;
  };
  byId("more-trends").addEventListener("click", more);
  offerChoices("trend-order", Object.keys(orders), (choice) => {
    waiting = [...Object.values(orders)[choice]];
    show("trend-charts");
    more();
  });
}
