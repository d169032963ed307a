// What a search finds.
import { docs } from "./documents.js";
import { card, columns, heading, note, small, stack, text } from "./elements.js";
import { counted, percent } from "./formats.js";
import { themeLink } from "./labels.js";
import { documentsCard, list } from "./lists.js";
import { searchFor } from "./search.js";
import { topicsCard } from "./topics_view.js";

// It promises only what the documents have.
export const searchHint = () =>
  `Search ${[docs.title.some(Boolean) ? "titles" : "ids", docs.authors.some(Boolean) && "authors", docs.doi.some(Boolean) && "DOIs"].filter(Boolean).join(", ")} and words`;

export function searchView(query = "") {
  const { themes, topics, rows, near } = searchFor(query);
  const themeLine = ({ number, phrases, share }) => [[themeLink(number), small(text(phrases.slice(0, 7).join(", ")))], percent(share)];
  const authors = docs.authors.some(Boolean) && (docs.hasAllAuthors ? "author" : "first author");
  const fields = ["title", authors, docs.year.some(Boolean) && "year", docs.venue.some(Boolean) && "venue", docs.doi.some(Boolean) && "DOI"];
  const options = (kind) => ({ file: ["search", query, kind], mostAuthors: 12, atFirst: 20 });
  const above = small(`${rows.length ? "These" : "No document has every word. These"} have the most of what you typed, or nearly its spelling.`);
  return [
    heading("Search: ", text(query)),
    note(`Documents are found by ${fields.filter(Boolean).join(", ")} or id, not by their whole text. Themes and topics are found by their leading words, and themes also by holding many of the documents found.`),
    columns(
      stack(
        (rows.length > 0 || !near.length) && documentsCard(counted(rows.length, "document"), rows, { ...options("documents"), otherwise: "Try other words." }),
        near.length > 0 && documentsCard("Near matches", near, { ...options("near matches"), above, atFirst: rows.length ? 5 : 20 }),
      ),
      stack(
        card(counted(themes.length, "theme"), [], list(themes, themeLine, "None.", 5)),
        topicsCard(counted(topics.length, "topic"), ["search", query, "topics"], topics.map(({ number }) => number), "None.", 8),
      ),
    ),
  ];
}
