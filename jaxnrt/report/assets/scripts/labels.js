// Themes, topics and documents as links to their views.
import { address } from "./addresses.js";
import { colourOf, data, themeOf } from "./data.js";
import { docs, titleOf } from "./documents.js";
import { html, text } from "./elements.js";
import { decimal } from "./formats.js";

export const themeNumber = (number) =>
  html("span", { class: "number", style: `--colour: ${colourOf(number)}` }, number);

// A theme is never named without its stability. This is for figures and readings, which take no link.
export const withGrade = (words, { grade }) => [words, grade].filter(Boolean).join(" · ");

export function themeLink(number, href = address("theme", number)) {
  const theme = themeOf(number);
  if (!theme) return html("span", { class: "small" }, number < 0 ? "No theme" : "A hidden theme");
  return html("span", {}, html("a", { href, class: "named" }, themeNumber(number), text(theme.name)), " ", gradeBadge(theme));
}

export function topicLink(number) {
  const badge = html("span", { class: "number topic" }, number);
  return html("a", { href: address("topic", number), class: "named" }, badge, text(data.topics[number].name));
}

export const documentAddress = (row) => address("document", docs.id[row]);
export const documentLink = (row) => html("a", { href: documentAddress(row) }, text(titleOf(row)));

export function doiLink(doi, id) {
  const href = `https://doi.org/${doi.split("/").map(encodeURIComponent).join("/")}`;
  return html("a", { href, id, target: "_blank", rel: "noopener noreferrer" }, text(`doi:${doi}`));
}

export const citedInDatabase = (row) =>
  Number.isInteger(docs.citedInDatabase[row]) && `cited by ${decimal(docs.citedInDatabase[row])} in the database`;

export function byline(row, mostAuthors = 2) {
  const authors = docs.authors[row].split("; ");
  const parts = [authors.length > mostAuthors ? `${authors[0]} et al.` : authors.join("; "), docs.year[row], docs.venue[row]];
  return parts.filter(Boolean).map((part, place) => [place > 0 && " · ", text(part)]);
}

export const directionBadge = (direction) =>
  direction && html("span", { class: `badge ${direction}` }, direction === "rising" ? "▲ rising" : "▼ falling");

export const gradeBadge = ({ grade }) => grade && html("span", { class: `grade ${grade.split(" ")[0]}` }, grade);

export const searchChips = (phrases) =>
  html("div", { class: "chips", "data-arrows": 1 }, phrases.map((words) => html("a", { href: address("search", words) }, text(words))));
