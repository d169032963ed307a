const MAP_SIZES = [30, 60];
const [BELOW, AT_CHANCE, ABOVE] = [[181, 67, 46], [244, 245, 247], [23, 73, 138]];
const linkCount = (links) => decimal(links, links < 1 ? 2 : links < 10 ? 1 : 0);
const timesChance = (lift) => `${lift.toFixed(1)}× chance`;

function shadeColour(shade) {
  const end = shade < 0 ? BELOW : ABOVE;
  return `rgb(${AT_CHANCE.map((mid, i) => Math.round(mid + Math.abs(shade) * (end[i] - mid)))})`;
}

// Rows and columns are places in data.links.mapped.
function readSquare(row, column) {
  const { mapped, observed, expected } = data.links;
  const [links, byChance] = [observed[row][column], expected[row][column]];
  show(
    "map-reading",
    ["From ", topicButton(mapped[row]), " to ", topicButton(mapped[column]), html("br")],
    `About ${linkCount(links)} links, where chance would give ${linkCount(byChance)}`,
    byChance > 0 && [": ", html("b", {}, timesChance(links / byChance))],
  );
}

function drawMap(size) {
  const { mapped, shades } = data.links;
  const chosen = new Set(data.clearest.slice(0, size));
  const places = [...mapped.keys()].filter((place) => chosen.has(mapped[place]));
  const square = (row, column) => {
    const read = () => readSquare(row, column);
    return html("td", { style: `background: ${shadeColour(shades[row][column])}`, mouseenter: read, click: read });
  };
  const line = (row) =>
    html("tr", {}, html("th", { scope: "row" }, topicButton(mapped[row])), places.map((column) => square(row, column)));
  const numbers = places.map((place) => html("th", { scope: "col" }, html("span", {}, mapped[place])));
  show("map", html("table", { style: `--side: ${size > 20 ? 17 : size > 10 ? 25 : 40}px` }, html("thead", {}, html("tr", {}, html("th"), numbers)), html("tbody", {}, places.map(line))));
}

function drawLinks() {
  const { mapped, strongest } = data.links;
  const sizes = [...MAP_SIZES.filter((size) => size < mapped.length), mapped.length];
  const labels = sizes.map((size) => (size < everyTopic.length ? `${size} clearest subjects` : "All topics"));
  offerChoices("map-size", labels, (choice) => drawMap(sizes[choice]));

  const none = "No two topics link to each other clearly more than by chance.";
  const tie = ([source, target, lift], name) =>
    [clipped(name(source)), small("links, at ", html("b", {}, timesChance(lift)), ", to"), clipped(name(target))];
  show("strongest", rowList(strongest.map((ends) => [tie(ends, topicButton), ""]), none));
  show("in-short-links", strongest.length ? tie(strongest[0], topicLabel) : small(none));
}

function partnerLists(topic) {
  const list = (heading, ties, end) => {
    const rows = ties.map((tie) => [topicButton(tie[end]), timesChance(tie[2])]);
    return html("div", {}, html("h4", {}, heading), rowList(rows, "No other topic stands out."));
  };
  const { outgoing, incoming } = data.links;
  return html("div", { class: "halves" }, list("Links to", outgoing[topic], 1), list("Linked from", incoming[topic], 0));
}
