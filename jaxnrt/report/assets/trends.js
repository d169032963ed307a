const TRENDS_AT_ONCE = innerWidth < 600 ? 4 : 12;

// The difference weighted by the ratio, so that neither large nor tiny topics lead by size alone.
function change(topic) {
  const [early, late] = [data.trend.halves.early[topic], data.trend.halves.late[topic]];
  const floor = 0.1 / everyTopic.length;
  return (late - early) * Math.abs(Math.log((late + floor) / (early + floor)));
}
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
  const half = (shares, place) => html("span", {}, html("b", {}, percent(shares[topic])), html("br"), ` in ${halves.spans[place]}`);
  return html("div", {}, node, html("p", { class: "small bar" }, half(halves.early, 0), half(halves.late, 1)));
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
  const orders = hasManyTopics ? { "Clearest subjects": data.clearest } : {};
  orders.Largest = everyTopic;
  if (data.trend.halves) {
    const rising = byRise();
    orders["Rising most"] = rising;
    orders["Falling most"] = [...rising].reverse();
    const { early, late } = data.trend.halves;
    const line = (topic) =>
      [clipped(topicLabel(topic)), small(`${change(topic) > 0 ? "rose" : "fell"} from ${percent(early[topic])} to ${percent(late[topic])} of the text`)];
    const moved = [rising[0], rising.at(-1)].filter((topic) => percent(early[topic]) !== percent(late[topic]));
    show("in-short-trends", moved.length ? moved.map(line) : small("No topic's share changed much."));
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
