// The first view: all the themes.
import { address } from "./addresses.js";
import { roomFor } from "./charts.js";
import { colourOf, data, shownTopics, timeline } from "./data.js";
import { figureTools, tableTool } from "./downloads.js";
import { card, columns, figure, heading, html, meter, note, small, stack, text } from "./elements.js";
import { counted, percent } from "./formats.js";
import { directionBadge, themeLink } from "./labels.js";
import { list } from "./lists.js";
import { documentMap } from "./map.js";
import { MAP_HELP } from "./map_view.js";
import { zoomTools } from "./map_zoom.js";
import { methodsCard } from "./review.js";
import { hiddenTopicsInWords } from "./topics_view.js";
import { sparkline } from "./trend_charts.js";
import { changeInWords } from "./trends_view.js";
import { beforeEditsNote } from "./trust_view.js";

const CHANGES_SHOWN = 3;

function themeRow(theme) {
  const [series, colour] = [timeline?.themes[theme.number], colourOf(theme.number)];
  return html(
    "li", {},
    html("div", {}, themeLink(theme.number), " ", directionBadge(series?.direction), small(text(theme.typical))),
    series && sparkline(timeline, series, colour),
    html("div", { class: "size", "data-reading": counted(theme.documents, "document") }, figure(percent(theme.share)), meter(theme.share / data.themes[0].share, colour)),
  );
}

function changesCard() {
  const seriesOf = ({ number }) => timeline.themes[number];
  const change = (theme) => Math.abs(seriesOf(theme).late - seriesOf(theme).early);
  const leading = (direction) => data.themes.filter((theme) => seriesOf(theme).direction === direction)
    .sort((a, b) => change(b) - change(a)).slice(0, CHANGES_SHOWN);
  const describe = (theme) =>
    [[themeLink(theme.number), small(changeInWords(timeline, seriesOf(theme)))], directionBadge(seriesOf(theme).direction)];
  const all = html("a", { href: address("trends") }, "All trends");
  return card("Biggest changes", all, list([...leading("rising"), ...leading("falling")], describe, "No theme rose or fell by more than chance would give."));
}

function trustCard() {
  const { mood, headline } = data.verdict;
  return card("Can I trust this?", html("a", { href: address("trust") }, "What to do"), html("p", { class: `verdict ${mood}` }, headline), beforeEditsNote());
}

export function overviewView() {
  const map = documentMap(roomFor(2), 560);
  const rows = () => data.themes.map(({ number, name, share, documents, phrases, grade }) =>
    ({ theme: number, name, stability: grade, share, documents, phrases: phrases.join("; "), direction: timeline?.themes[number].direction }));
  const span = timeline && [" The small charts run from ", text(timeline.labels[0]), " to ", text(timeline.labels.at(-1)), "."];
  return [
    heading(data.heading),
    note(
      `A theme is a group of documents on one subject, found from their words${data.flows ? ` and the ${counted(data.numLinks, "link")} between them` : ""}. `,
      "Beneath the themes lie ", html("a", { href: address("topics") }, counted(shownTopics.length, "finer topic")), ". ",
      data.numHidden > 0 && `The page leaves out ${counted(data.numHidden, "hidden theme")} and ${counted(data.numDocuments - data.numShown, "document")}. `,
      hiddenTopicsInWords(),
    ),
    columns(
      card("Themes", tableTool(["theme sizes and phrases"], rows), small("Each with its most typical document, and its share of all.", span),
        html("ol", { id: "themes", "data-arrows": 1 }, data.themes.map(themeRow))),
      stack(
        card("Map", [html("a", { href: address("map") }, "Enlarge"), figureTools(["map of documents"], map), zoomTools(map)], map, small(MAP_HELP)),
        timeline && changesCard(),
        trustCard(),
        methodsCard(),
      ),
    ),
  ];
}
