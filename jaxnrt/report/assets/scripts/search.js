// Find documents by their titles, bylines and DOIs, and themes and topics by their words.
import { decoded } from "./addresses.js";
import { data, shownTopics } from "./data.js";
import { docs, doiOf, titleField } from "./documents.js";
import { EXACT, fieldOf, hitsOf, LOOSE, phraseScore, scored, typedWords } from "./matching.js";
import { joinedInitials, namedAuthors } from "./people.js";

const [MOST_NEAR, SHORTEST_PART_OF_ID, LEAST_SHARE_HELD] = [50, 6, 0.2];
const DOI_START = /10\.\d{4,9}\//g;

let bylineFields;

// Where a DOI ends cannot be told from the text around it, so the longest known one is taken.
function rowsOfDois(pasted) {
  const starts = [...pasted.matchAll(DOI_START)];
  if (!starts.length) return [];
  const rowOfDoi = new Map(docs.rows.map((row) => [doiOf(row).toLowerCase(), row]));
  return starts.flatMap(({ index }) => {
    const [rest] = pasted.slice(index).match(/\S{1,300}/);
    for (let end = rest.length; end > 0; end--) {
      const row = rowOfDoi.get(rest.slice(0, end));
      if (row !== undefined && !/^(?:[a-z\d]|[._/-]\d)/.test(rest.slice(end))) return [row];
    }
    return [];
  });
}

function rowsOfId(query) {
  const wanted = query.trim().toLowerCase();
  const rows = docs.rows.filter((row) => docs.id[row].toLowerCase() === wanted);
  if (rows.length || wanted.length < SHORTEST_PART_OF_ID || !/^\S*[\d_/]\S*$/.test(wanted)) return rows;
  return docs.rows.filter((row) => `${docs.id[row]} ${doiOf(row)}`.toLowerCase().includes(wanted));
}

function matchingRows(query, isUnfinished) {
  bylineFields ??= [
    { ...fieldOf(docs.authors, EXACT, (word) => word), isOfNames: true },
    fieldOf(docs.venue.map((venue, row) => `${venue} ${docs.year[row]}`), LOOSE),
  ];
  const [words, titles] = [typedWords(query), titleField()];
  const hits = hitsOf(words, [titles, ...bylineFields], isUnfinished);
  const named = namedAuthors(query, words, bylineFields[0], (word) => titles.index.get(titles.formOf(word)) ?? []);
  named.forEach((places, row) => places.forEach((word) => (hits[word][row] = EXACT)));
  const { whole, near } = scored(hits, docs.rows);
  const inOrder = (row) => Math.max(phraseScore(words, titles.texts[row]), phraseScore(words, named.has(row) ? docs.authors[row] : docs.venue[row]) / 2);
  for (const match of words.length > 1 ? whole : []) match.score += named.has(match.place) + inOrder(match.place);
  const ranked = (matches) => matches.sort((a, b) => b.score - a.score || docs.citedBy[b.place] - docs.citedBy[a.place]).map(({ place }) => place);
  // Once a person is found, namesakes are no near matches, and "A." is no word of a title.
  const isPerson = [...named.values()].some((places) => new Set(places).size === words.length);
  const hasInitial = isPerson && (words.some((word) => word.length === 1) || joinedInitials(query).length > 0);
  return { rows: ranked(hasInitial ? whole.filter(({ place }) => named.has(place)) : whole), near: isPerson ? [] : ranked(near) };
}

// Those first whose name or earliest word matches. A misspelt word will do.
function matchingItems(query, isUnfinished, items, wordsOfItem) {
  const words = typedWords(query);
  const match = (texts) => {
    const hits = hitsOf(words, [fieldOf(texts)], isUnfinished);
    return [...texts.keys()].filter((place) => hits.length > 0 && hits.every((own) => own[place] > 0));
  };
  const lists = items.map((item) => [item.name, ...wordsOfItem(item)]);
  return match(lists.map((own) => own.join(" ")))
    .map((place) => [items[place], match(lists[place])[0] ?? lists[place].length])
    .sort((a, b) => a[1] - b[1]).map(([item]) => item);
}

// Those that hold many of the rows, most first.
function themesHolding(rows) {
  const counts = data.themes.map((theme) => [theme, rows.filter((row) => docs.theme[row] === theme.number).length]);
  return counts.filter(([, count]) => count > LEAST_SHARE_HELD * rows.length).sort((a, b) => b[1] - a[1]).map(([theme]) => theme);
}

// `rows` match all of the query, and `near` most of it.
export function searchFor(query) {
  const pasted = query.replace(/(?:%[\da-f]{2})+/gi, decoded).replace(/[\u2010-\u2013]/g, "-");
  const cited = [...new Set(rowsOfDois(pasted.toLowerCase()))];
  if (cited.length) return { rows: cited, near: [], themes: themesHolding(cited), topics: [] };
  const [identified, words] = [rowsOfId(query), pasted.replace(/\S+/g, (chunk) => (chunk.match(DOI_START) ? "" : chunk))];
  const attempt = (isUnfinished) => ({
    ...matchingRows(words, isUnfinished),
    themes: matchingItems(words, isUnfinished, data.themes, ({ phrases }) => phrases),
    topics: matchingItems(words, isUnfinished, shownTopics, ({ distinctive, frequent }) => [...distinctive, ...frequent]),
  });
  const first = attempt(false);
  const found = identified.length || first.rows.length || first.themes.length || first.topics.length ? first : attempt(true);
  const near = identified.length ? [] : found.near.slice(0, MOST_NEAR);
  const rows = [...new Set([...identified, ...found.rows])];
  return { rows, near, themes: [...new Set([...found.themes, ...themesHolding(rows)])], topics: found.topics };
}
