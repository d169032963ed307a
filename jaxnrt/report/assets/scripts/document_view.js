// One document.
import { address } from "./addresses.js";
import { BLUE, roomFor } from "./charts.js";
import { colourOf, data, GENERAL, themeOf } from "./data.js";
import { citingRows, docs, doiOf, partsOf, similarRows, titleOf } from "./documents.js";
import { figureTools } from "./downloads.js";
import { card, columns, heading, html, meter, note, small, stack, text } from "./elements.js";
import { counted } from "./formats.js";
import { themeLink, topicLink } from "./labels.js";
import { documentsCard, list } from "./lists.js";
import { documentMap } from "./map.js";

const SIMILAR_SHOWN = 8;

function doiLink(doi) {
  const href = `https://doi.org/${doi.split("/").map(encodeURIComponent).join("/")}`;
  return html("a", { href, id: "doi", target: "_blank", rel: "noopener noreferrer" }, text(`doi:${doi}`));
}

function mixCard(row) {
  const part = (link, colourFor) => ([number, share]) => [[link(number), meter(share / 100, colourFor(number))], `${share}%`];
  const isSubject = ([number]) => !data.topics[number].hidden && data.topics[number].theme !== GENERAL;
  const themes = partsOf(docs.themes[row]).filter(([number]) => themeOf(number));
  return card(
    "Themes", [], list(themes, part(themeLink, colourOf), "None to show."),
    html("h2", { class: "second" }, "Topics"), small("The largest, as shares of its own words. General wording is left out."),
    list(partsOf(docs.topics[row]).filter(isSubject), part(topicLink, () => BLUE), "None stands out."),
  );
}

export function documentView(id) {
  const row = docs.id.indexOf(id);
  if (row < 0) return undefined;
  const byCitations = (rows) => [...rows].sort((a, b) => docs.citedBy[b] - docs.citedBy[a]);
  const [cited, citing, doi] = [byCitations(docs.cites[row]), byCitations(citingRows(row)), doiOf(row)];
  const facts = [docs.authors[row], docs.year[row], docs.venue[row], docs.title[row] && id !== doi && `id ${id}`].filter(Boolean).map(text);
  const map = themeOf(docs.theme[row]) && documentMap(roomFor(2), 380, { marked: row, linked: [...cited, ...citing] });
  const file = (relation) => [`documents ${relation}`, titleOf(row)];
  const otherwise = "None in this collection.";
  return [
    html("p", { class: "trail" }, html("a", { href: address() }, "All themes"), " › ", themeLink(docs.theme[row])),
    heading(text(titleOf(row))),
    note([...facts, doi && doiLink(doi)].filter(Boolean).map((fact, place) => [place > 0 && " · ", fact])),
    columns(
      stack(mixCard(row), documentsCard("Similar documents", similarRows(row, SIMILAR_SHOWN), { file: file("similar to") })),
      stack(
        map && card("On the map", figureTools(file("map around"), map), map),
        data.flows && [
          documentsCard(`Cites ${counted(docs.numCites[row], "document")}`, cited, { file: file("cited by"), otherwise, atFirst: 6 }),
          documentsCard(`Cited by ${counted(docs.citedBy[row], "document")}`, citing, { file: file("citing"), otherwise, atFirst: 6 }),
        ],
      ),
    ),
  ];
}
