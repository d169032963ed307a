const [TOPICS_FOUND, DOCUMENTS_FOUND, NOTABLE_SHARE] = [12, 50, 0.1];
// Case and accents do not matter.
const folded = (words) => words.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
let documentKeys;

// Topics rank by how early the terms come: in the name, then among the words.
function findTopics(terms) {
  const matches = everyTopic.map((topic) => {
    const { distinctive, frequent } = data.topics[topic];
    const words = [...new Set(frequent.flatMap((word, place) => [distinctive[place] ?? word, word]))];
    const keys = [`${topic} ${data.names[topic]}`, ...words].map(folded);
    const places = terms.map((term) => keys.findIndex((key) => key.includes(term)));
    const shown = words.filter((_, place) => terms.some((term) => keys[place + 1].includes(term)));
    return { topic, shown, rank: places.includes(-1) ? -1 : Math.max(...places) };
  });
  return matches.filter(({ rank }) => rank >= 0).sort((a, b) => a.rank - b.rank);
}

function findDocuments(terms) {
  const { held } = data.documents;
  documentKeys ??= held.map((fields) => folded(fields.slice(0, 3).join(" ")));
  return held.filter((_, place) => terms.every((term) => documentKeys[place].includes(term)));
}

function resultCard(found, noun, most, row, scope) {
  const heading = counted(found.length, noun) + (found.length > most ? `; the first ${most}` : "");
  const rows = rowList(found.slice(0, most).map(row), "Try fewer or shorter words.");
  return html("div", { class: "card", id: `found-${noun}s` }, html("h3", {}, heading), small(scope), rows);
}

function search() {
  const terms = folded(byId("search").value).split(/\s+/).filter(Boolean);
  byId("found").hidden = !terms.length;
  if (!terms.length) return;
  const { held, total } = data.documents;
  const topicRow = ({ topic, shown }) =>
    [[topicButton(topic), small(text(shown.slice(0, 6).join(", ")))], percent(data.topics[topic].share)];
  const documentRow = (fields) => {
    const parts = fields[3].filter(([, share], place) => place === 0 || share >= NOTABLE_SHARE);
    return [[documentLabel(fields), small(parts.map(([topic, share]) => [percent(share), " ", topicButton(topic)]))], ""];
  };
  const scope = held.length < total
    ? `This page holds only the ${decimal(held.length)} most typical of the ${decimal(total)} documents.`
    : "By title or id, not by their whole text.";
  show("found", html(
    "div", { class: "explorer" },
    resultCard(findTopics(terms), "topic", TOPICS_FOUND, topicRow, "By name or by their leading words."),
    resultCard(findDocuments(terms), "document", DOCUMENTS_FOUND, documentRow, scope),
  ));
  const { top } = byId("found").getBoundingClientRect();
  if (top < 0 || top > innerHeight / 2) byId("found").scrollIntoView();
}

function searchFor(words) {
  byId("search").value = words;
  search();
}
