// The documents most like one. The page holds no texts, so the words are those of the titles.
import { docs, partsOf, titleField } from "./documents.js";
import { idf, stemsOf } from "./words.js";

let titleLengths, neighbours;

// The Bhattacharyya coefficient of the leading topics.
function byTopics(row) {
  const own = new Map(partsOf(docs.topics[row]));
  return docs.topics.map((mix) => {
    let sum = 0;
    for (let place = 0; place < mix.length; place += 2) sum += Math.sqrt(mix[place + 1] * (own.get(mix[place]) ?? 0));
    return sum / 100;
  });
}

// Each feature is the list of the rows that have it, and counts for more if it is rare.
const weightOf = (feature) => idf(feature.length, docs.id.length) ** 2;

function cosines(row, features, squaredLengthOf) {
  const products = new Float64Array(docs.id.length);
  for (const feature of features) {
    const weight = weightOf(feature);
    for (const other of feature) products[other] += weight;
  }
  return products.map((product, other) => product && product / Math.sqrt(squaredLengthOf(row) * squaredLengthOf(other)));
}

function byWords(row) {
  const { index, texts } = titleField();
  if (!titleLengths) {
    titleLengths = new Float64Array(texts.length);
    for (const feature of index.values()) {
      const weight = weightOf(feature);
      for (const other of feature) titleLengths[other] += weight;
    }
  }
  // An id that stands in for a title says nothing of the subject.
  const stems = docs.title[row] ? [...stemsOf(texts[row])] : [];
  return cosines(row, stems.map((stem) => index.get(stem)), (other) => titleLengths[other]);
}

// A document is its own neighbour, so a link counts as well as the neighbours that two share.
function byLinks(row) {
  if (!neighbours) {
    neighbours = docs.cites.map((cited, own) => [own, ...cited]);
    docs.cites.forEach((cited, own) => cited.forEach((other) => neighbours[other].push(own)));
  }
  const squaredLengthOf = (own) => neighbours[own].reduce((sum, other) => sum + weightOf(neighbours[other]), 0);
  return cosines(row, neighbours[row].map((other) => neighbours[other]), squaredLengthOf);
}

export function similarRows(row, most) {
  const [topics, words, links] = [byTopics(row), byWords(row), byLinks(row)];
  const scores = topics.map((score, other) => score + words[other] + links[other]);
  return docs.rows.filter((other) => other !== row && scores[other] > 0).sort((a, b) => scores[b] - scores[a]).slice(0, most);
}
