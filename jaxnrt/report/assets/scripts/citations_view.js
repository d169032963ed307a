// Which theme cites which, the citations themselves, and the documents that bridge themes.
import { address } from "./addresses.js";
import { data, themeOf } from "./data.js";
import { docs, rowsOfTheme, titleOf } from "./documents.js";
import { tableTool } from "./downloads.js";
import { card, columns, heading, html, note, small } from "./elements.js";
import { figureCard } from "./figures.js";
import { flowInWords, flowOf, flowsFigure } from "./flow_chart.js";
import { counted, decimal, percent, timesChance } from "./formats.js";
import { themeLink } from "./labels.js";
import { documentFields, documentLine, heldNote, list } from "./lists.js";

const allPairs = () => data.themes.flatMap((source) => data.themes.map((target) => [source.number, target.number]));
// Every list of flows has this one order.
const busiestFirst = (pairs) => pairs.filter(([source, target]) => source !== target && flowOf(source, target).citations)
  .sort((a, b) => flowOf(...b).citations - flowOf(...a).citations);

function flowFigure(pair) {
  const { citations, expected, lift, standsOut } = flowOf(...pair);
  const link = html("a", { href: address("citations", ...pair) }, counted(citations, "citation"));
  // One citation where chance gives 0.04 is no finding, though it is 25 times as many.
  const ratio = standsOut || expected >= 1 ? timesChance(lift) : "too few to compare";
  return [link, html("br"), html(standsOut ? "b" : "span", {}, ratio)];
}

const flowRows = (pairs) => pairs.map(([source, target]) => {
  const { citations, expected, lift, standsOut } = flowOf(source, target);
  return { source, target, source_name: themeOf(source).name, target_name: themeOf(target).name, citations, expected, lift, above_chance: standsOut };
});
const flowsTool = (file, pairs) => tableTool(file, () => flowRows(pairs));

export function flowsCard(number, isSource) {
  const pairs = busiestFirst(allPairs().filter((pair) => pair[isSource ? 0 : 1] === number));
  const describe = (pair) => [themeLink(pair[isSource ? 1 : 0]), flowFigure(pair)];
  const file = ["theme", number, themeOf(number).name, isSource ? "citations made" : "citations received"];
  return card(isSource ? "Cites these themes" : "Cited by these themes", pairs.length > 0 && flowsTool(file, pairs), list(pairs, describe, "No other theme.", 4));
}

function bridgesCard() {
  const describe = ({ row, own, other, links }) =>
    [[documentLine(row), small(`Linked with ${decimal(own)} in its own theme, and ${decimal(links)} in `, themeLink(other))]];
  const rows = () => docs.bridges.map(({ row, own, other, links }) =>
    ({ ...documentFields(row), links: own, other_theme: other, other_links: links }));
  const otherwise = "No document has several links in each of two themes.";
  return card("Documents that bridge themes", docs.bridges.length > 0 && tableTool(["documents that bridge themes"], rows), list(docs.bridges, describe, otherwise, 8));
}

function pairView(source, target) {
  if (!themeOf(source) || !themeOf(target)) return undefined;
  const pairs = rowsOfTheme(source).flatMap((row) => docs.cites[row].filter((cited) => docs.theme[cited] === target).map((cited) => [row, cited]));
  pairs.sort((a, b) => docs.citedBy[b[1]] - docs.citedBy[a[1]] || a[1] - b[1]);
  const rows = () => pairs.map(([from, to]) => ({ source: docs.id[from], target: docs.id[to], source_title: titleOf(from), target_title: titleOf(to) }));
  const describe = ([from, to]) => [html("div", { class: "citation" }, documentLine(from), small("cites"), documentLine(to))];
  return [
    html("p", { class: "trail" }, html("a", { href: address("citations") }, "All citations"), ` › ${source} to ${target}`),
    heading(`Citations from theme ${source} to theme ${target}`),
    note("From ", themeLink(source), " to ", themeLink(target), html("br"), flowInWords(flowOf(source, target)), "."),
    card("The citations", pairs.length > 0 && tableTool(["citations from theme", source, "to theme", target], rows), list(pairs, describe, "None.", 25), heldNote()),
  ];
}

export function citationsView(source, target) {
  const title = heading("Which theme cites which?");
  if (!data.flows) {
    return [title, note("These documents came without links. To see them, fit again with ", html("code", {}, "--links"), " or ", html("code", {}, "--links-column"), ".")];
  }
  if (target) return pairView(Number(source), Number(target));
  const [pairs, file] = [busiestFirst(allPairs()), ["citations between themes"]];
  const describe = (pair) => [[themeLink(pair[0]), small("cites"), themeLink(pair[1])], flowFigure(pair)];
  return [
    title,
    note(
      `Every link counts as one citation, and ${percent(data.flows.within)} of them stay within a theme${data.flows.shapedThemes ? ", in part because links helped to form the themes" : ""}. `,
      data.flows.isTimed ? "Chance is what the citations made in each period would give if they swapped their targets, so it never expects a document to cite a later one."
        : "Chance is what the citations would give if they swapped their targets. Without dates, it cannot know which documents came first.",
    ),
    figureCard("From each row to each column", file, flowsFigure, () => flowRows(allPairs()), { above: small("Choose a square to list its citations.") }),
    columns(card("Most citations between themes", pairs.length > 0 && flowsTool(["most", ...file], pairs), list(pairs, describe, "No theme cites another.", 8)), bridgesCard()),
  ];
}
