// Lists of any length, a part at a time.
import { data, themeOf } from "./data.js";
import { docs, doiOf, titleOf } from "./documents.js";
import { tableTool } from "./downloads.js";
import { button, card, figure, html, small } from "./elements.js";
import { counted, decimal } from "./formats.js";
import { makeSingleStop } from "./keyboard.js";
import { byline, documentLink, themeNumber, withGrade } from "./labels.js";
import { keepState, keptState } from "./visits.js";

const MORE_AT_ONCE = 50;

// `describe` gives an item as [what it is, a figure about it].
export function list(items, describe, otherwise, atFirst = 10) {
  if (!items.length) return small(otherwise);
  const rows = html("ol", { class: "rows", "data-arrows": 1 });
  const entry = ([what, amount]) => html("li", {}, html("div", {}, what), amount && figure(amount));
  const extend = (length) => {
    rows.append(...items.slice(rows.children.length, length).map(describe).map(entry));
    more.textContent = `Show more (${decimal(items.length - rows.children.length)} left)`;
    more.hidden = length >= items.length;
  };
  const more = button("", () => {
    const before = rows.children.length;
    extend(before + MORE_AT_ONCE);
    const next = rows.children[before].querySelector("a");
    makeSingleStop(rows, next);
    next.focus({ preventScroll: true });
    keepState({ lengths: { ...keptState("lengths"), [key]: rows.children.length } });
  });
  // Going back finds the list as long as it was left.
  const key = `${otherwise} ${items.length}`;
  extend(keptState("lengths")?.[key] ?? atFirst);
  return [rows, more];
}

export function documentLine(row, mostAuthors) {
  const theme = themeOf(docs.theme[row]);
  const badge = theme && html("span", { "data-reading": withGrade(theme.name, theme) }, themeNumber(theme.number));
  return html("div", { class: "line" }, badge, html("div", {}, documentLink(row), small(byline(row, mostAuthors))));
}

export const documentFields = (row) => ({
  id: docs.id[row], title: titleOf(row), authors: docs.authors[row], year: docs.year[row],
  venue: docs.venue[row], doi: doiOf(row), theme: docs.theme[row],
  name: themeOf(docs.theme[row])?.name, cited_in_set: docs.citedBy[row],
  ...(docs.citedInDatabase.length > 0 && { cited_in_database: docs.citedInDatabase[row] }),
});

export const heldNote = () => docs.rows.length < data.numShown &&
  small(`To stay small, this page lists only ${decimal(docs.rows.length)} of the ${counted(data.numDocuments, "document")}: the most typical and the most cited. Its figures count them all.`);

const timesCited = (row) => docs.citedBy[row] > 0 && [`cited by ${decimal(docs.citedBy[row])} `, html("br"), "in this set"];

export function documentsCard(title, rows, { file, above, amount = timesCited, otherwise = "None.", atFirst, mostAuthors }) {
  const tool = rows.length > 0 && tableTool(file, () => rows.map(documentFields));
  return card(title, tool, above, list(rows, (row) => [documentLine(row, mostAuthors), amount(row)], otherwise, atFirst), heldNote());
}
