const MAP_SIZES = [30, 60];
const [BELOW, AT_CHANCE, ABOVE] = [[181, 67, 46], [244, 245, 247], [23, 73, 138]];
const linkCount = (links) => decimal(links, links < 10 ? 1 : 0);
const timesChance = (links, expected) => `${(links / expected).toFixed(1)}× chance`;

function shadeColour(shade) {
  const end = shade < 0 ? BELOW : ABOVE;
  return `rgb(${AT_CHANCE.map((mid, i) => Math.round(mid + Math.abs(shade) * (end[i] - mid)))})`;
}

function tieFigures([, , links, expected]) {
  return [html("b", {}, timesChance(links, expected)), html("br"), `${linkCount(links)} links`];
}

function readSquare(source, target) {
  const [links, expected] = [data.links.observed, data.links.expected].map((all) => all[source][target]);
  show(
    "map-reading",
    ["From ", topicButton(source), " to ", topicButton(target), html("br")],
    `About ${linkCount(links)} links, where chance would give ${linkCount(expected)}`,
    expected > 0 && [": ", html("b", {}, timesChance(links, expected))],
  );
}

function drawMap(size) {
  const order = data.links.order.filter((topic) => topic < size);
  const square = (source, target) => {
    const read = () => readSquare(source, target);
    const style = `background: ${shadeColour(data.links.shades[source][target])}`;
    return html("td", { style, mouseenter: read, click: read });
  };
  const row = (source) =>
    html("tr", {}, html("th", { scope: "row" }, topicButton(source)), order.map((target) => square(source, target)));
  const heading = html("tr", {}, html("th"), order.map((topic) => html("th", { scope: "col" }, topic)));
  show("map", html("table", {}, html("thead", {}, heading), html("tbody", {}, order.map(row))));
}

function drawLinks() {
  const { order, strongest } = data.links;
  const sizes = [...MAP_SIZES.filter((size) => size < order.length), order.length];
  const labels = sizes.map((size) => (size < everyTopic.length ? `${size} largest` : `All ${size}`));
  offerChoices("map-size", labels.map((label) => `${label} topics`), (choice) => drawMap(sizes[choice]));

  const none = "No two topics link to each other much more than by chance.";
  const ends = ([source, target], name) => [html("div", {}, name(source)), html("div", {}, "→ ", name(target))];
  show("strongest", rowList(strongest.map((tie) => [ends(tie, topicButton), tieFigures(tie)]), none));
  const [first] = strongest;
  show("in-short-links", first ? [ends(first, topicLabel), small(timesChance(first[2], first[3]))] : small(none));
}

function partnerLists(topic) {
  const list = (heading, ties, end) => {
    const rows = ties.map((tie) => [topicButton(tie[end]), timesChance(tie[2], tie[3])]);
    return html("div", {}, html("h4", {}, heading), rowList(rows, "No other topic stands out."));
  };
  const { outgoing, incoming } = data.links;
  return html("div", { class: "halves" }, list("Links to", outgoing[topic], 1), list("Linked from", incoming[topic], 0));
}
