// What a review prints: each theme's leading authors, venues, keywords and cited works, and the methods.
import { address } from "./addresses.js";
import { data } from "./data.js";
import { download, tableTool } from "./downloads.js";
import { button, card, columns, heading, html, note, small, text } from "./elements.js";
import { counted, decimal } from "./formats.js";
import { doiLink } from "./labels.js";
import { list } from "./lists.js";
import { beforeEditsNote } from "./trust_view.js";

const searchLink = (words) => html("a", { href: address("search", words) }, text(words));
const workLine = ({ work, doi }) => [work !== doi && text(work), doi && small(doiLink(doi))];

// Each kind has a title, the start of a sentence that says what is counted, and a way to show a row.
const LEADING_KINDS = {
  authors: ["Leading authors", "Their documents", ({ author }) => searchLink(author)],
  keywords: ["Leading keywords", "The documents that list each", ({ keyword }) => text(keyword)],
  venues: ["Leading venues", "Their documents", ({ venue }) => searchLink(venue)],
  outside_works: ["Most cited works outside this set", "The documents that cite each", workLine],
};

// The columns of the folder's tables, in their order.
const leaderFields = ({ theme, rank, documents, share, documents_in_set, doi, ...own }, name) =>
  ({ theme, name, rank, ...own, documents, share, documents_in_set, ...(doi !== undefined && { doi }) });

export function leadingCards({ number, name, parts }) {
  const kinds = Object.entries(LEADING_KINDS).filter(([kind]) => data.review.leading[kind]);
  if (kinds.length === 0) return undefined;
  if (parts.length > 1) {
    return card("Leading authors, venues and more", [], small("They are counted again when you apply this merge to the folder."));
  }
  return html("div", { id: "leading", class: "columns" }, kinds.map(([kind, [title, what, line]]) => {
    const rows = data.review.leading[kind].filter(({ theme }) => theme === number);
    const describe = (row) => [line(row), `${decimal(row.documents)} (${decimal(row.documents_in_set)} in all)`];
    const tool = rows.length > 0 && tableTool(["theme", number, name, kind], () => rows.map((row) => leaderFields(row, name)));
    const { fewest } = data.review;
    return card(title, tool, small(`${what} in this theme, and in all themes.`),
      list(rows, describe, `None has ${counted(fewest, "document")} or more in this theme.`, rows.length));
  }));
}

export const methodsCard = () =>
  card("Writing it up", html("a", { href: address("methods") }, "Methods"), small("A methods paragraph with this fit's numbers, its references and its settings."));

export function methodsView() {
  const { paragraph, references, settings, whole } = data.review.methods;
  const save = button("Save as text", () => download("methods.txt", new Blob([whole], { type: "text/plain" })));
  const lines = (all) => all.map((line) => html("p", {}, line));
  return [
    html("p", { class: "trail" }, html("a", { href: address() }, "All themes"), " › Methods"),
    heading("Methods"),
    note("A paragraph to adapt for your paper. Add the database, the query and the date of your search."),
    card("Paragraph", save, html("p", { id: "methods" }, paragraph), beforeEditsNote()),
    columns(card("References", [], lines(references)), card("Settings", [], lines(settings))),
  ];
}
