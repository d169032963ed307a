// What a search finds.
import { data, shownTopics } from "./data.js";
import { docs, doiOf, titleOf } from "./documents.js";
import { card, columns, heading, note, small, stack, text } from "./elements.js";
import { counted, percent } from "./formats.js";
import { themeLink } from "./labels.js";
import { documentsCard, list } from "./lists.js";
import { asIdentifier, matcher, searchKey } from "./matching.js";
import { topicsCard } from "./topics_view.js";

let documentKeys;

function find(query, isUnfinished) {
  const matches = matcher(query, isUnfinished);
  // Those first whose name or earliest word matches.
  const ranked = (items, wordsOf) => items
    .map((item) => [item, [item.name, ...wordsOf(item)].map(searchKey)])
    .filter(([, keys]) => matches(keys.join("")))
    .map(([item, keys]) => [item, keys.findIndex(matches) + 1 || keys.length + 1])
    .sort((a, b) => a[1] - b[1]).map(([item]) => item);
  documentKeys ??= docs.rows.map((row) => searchKey([titleOf(row), docs.authors[row], docs.year[row], docs.venue[row], docs.id[row]].join(" ")));
  const identifier = asIdentifier(query);
  const isNamed = (row) => docs.id[row].toLowerCase() === identifier || doiOf(row).toLowerCase() === identifier;
  const byWords = docs.rows.filter((row) => matches(documentKeys[row])).sort((a, b) => docs.citedBy[b] - docs.citedBy[a]);
  return {
    themes: ranked(data.themes, ({ phrases }) => phrases),
    topics: ranked(shownTopics, ({ distinctive, frequent }) => [...distinctive, ...frequent]),
    rows: [...new Set([...docs.rows.filter((row) => identifier && isNamed(row)), ...byWords])],
  };
}

export function searchView(query = "") {
  const whole = find(query, false);
  const { themes, topics, rows } = Object.values(whole).some((found) => found.length) ? whole : find(query, true);
  const themeLine = ({ number, phrases, share }) => [[themeLink(number), small(text(phrases.slice(0, 7).join(", ")))], percent(share)];
  return [
    heading("Search: ", text(query)),
    note("Documents are found by title, author, year, venue, id or DOI, not by their whole text. Themes and topics are found by their leading words."),
    columns(
      documentsCard(counted(rows.length, "document"), rows, { file: ["search", query, "documents"], otherwise: "Try fewer words.", atFirst: 20 }),
      stack(
        card(counted(themes.length, "theme"), [], list(themes, themeLine, "None.", 5)),
        topicsCard(counted(topics.length, "topic"), ["search", query, "topics"], topics.map(({ number }) => number), "None.", 8),
      ),
    ),
  ];
}
