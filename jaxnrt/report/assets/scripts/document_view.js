// One document.
import { address } from "./addresses.js";
import { BLUE, roomFor } from "./charts.js";
import { colourOf, data, GENERAL, ownerOf, themeOf } from "./data.js";
import { citingRows, docs, doiOf, isListed, partsOf, titleOf } from "./documents.js";
import { figureTools } from "./downloads.js";
import { card, columns, heading, html, meter, note, small, stack, text } from "./elements.js";
import { counted } from "./formats.js";
import { citedInDatabase, doiLink, themeLink, topicLink } from "./labels.js";
import { documentsCard, list } from "./lists.js";
import { documentMap } from "./map.js";
import { zoomTools } from "./map_zoom.js";
import { similarRows } from "./similar.js";

const MOST_SIMILAR = 30;

function mixCard(row) {
  const part = (link, colourFor) => ([number, share]) => [[link(number), meter(share / 100, colourFor(number))], `${share}%`];
  const isSubject = ([number]) => !data.topics[number].hidden && data.topics[number].theme !== GENERAL;
  const shares = new Map();
  for (const [number, share] of partsOf(docs.themes[row])) shares.set(ownerOf(number), share + (shares.get(ownerOf(number)) ?? 0));
  const themes = [...shares].filter(([number]) => themeOf(number)).sort((a, b) => b[1] - a[1]);
  return card(
    "Themes", [], list(themes, part(themeLink, colourOf), "None to show."),
    html("h2", { class: "second" }, "Topics"), small("The largest, as shares of its own words. General wording is left out."),
    list(partsOf(docs.topics[row]).filter(isSubject), part(topicLink, () => BLUE), "None stands out."),
  );
}

export function documentView(id) {
  const row = docs.id.indexOf(id);
  if (row < 0 || !isListed(row)) return undefined;
  const byCitations = (rows) => rows.filter(isListed).sort((a, b) => docs.citedBy[b] - docs.citedBy[a]);
  const [cited, citing, doi] = [byCitations(docs.cites[row]), byCitations(citingRows(row)), doiOf(row)];
  const facts = [docs.authors[row], docs.year[row], docs.venue[row], docs.title[row] && id !== doi && `id ${id}`].filter(Boolean).map(text);
  const map = themeOf(docs.theme[row]) && documentMap(roomFor(2), 380, { marked: row, linked: [...cited, ...citing] });
  const file = (relation) => [`documents ${relation}`, titleOf(row)];
  const otherwise = "None to list.";
  return [
    html("p", { class: "trail" }, html("a", { href: address() }, "All themes"), " › ", themeLink(docs.theme[row])),
    heading(text(titleOf(row))),
    note([...facts, doi && doiLink(doi, "doi"), citedInDatabase(row)].filter(Boolean).map((fact, place) => [place > 0 && " · ", fact])),
    columns(
      stack(mixCard(row), documentsCard("Similar documents", similarRows(row, MOST_SIMILAR), { file: file("similar to"), above: small(`By their topics${data.flows ? ", their links" : ""} and the words of their titles.`) })),
      stack(
        map && card("On the map", [figureTools(file("map around"), map), zoomTools(map)], map),
        data.flows && [
          documentsCard(`Cites ${counted(docs.numCites[row], "document")} in this set`, cited, { file: file("cited by"), otherwise, atFirst: 6 }),
          documentsCard(`Cited by ${counted(docs.citedBy[row], "document")} in this set`, citing, { file: file("citing"), otherwise, atFirst: 6 }),
        ],
      ),
    ),
  ];
}
