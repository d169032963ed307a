// How far the themes can be trusted: one verdict, what to do, and then the checks behind it.
import { data } from "./data.js";
import { tableTool } from "./downloads.js";
import { byId, card, columns, heading, html, small } from "./elements.js";
import { counted } from "./formats.js";
import { themeLink } from "./labels.js";
import { list } from "./lists.js";
import { runCards } from "./run_charts.js";

export const beforeEditsNote = () => data.themes.length < data.verdict.numThemes &&
  small("This is from before the merging or hiding in this page.");

function gradeCard([grade, advice]) {
  const themes = data.themes.filter((theme) => theme.grade === grade).sort((a, b) => b.stability - a.stability);
  const describe = (theme) => [themeLink(theme.number), theme.stability.toFixed(2)];
  return themes.length > 0 && card(counted(themes.length, `${grade} theme`), [], html("p", { class: "advice" }, advice), list(themes, describe, "", themes.length));
}

function stabilityCards() {
  const rows = () => data.themes.map(({ number, name, stability, grade }) => ({ theme: number, name, stability, grade }));
  const cards = data.verdict.advice.map(gradeCard).filter(Boolean);
  return cards.length > 0 && [
    html("div", { class: "columns grades" }, cards),
    small(data.verdict.scale, " ", tableTool(["stability of themes"], rows)),
  ];
}

export function trustView() {
  const [verdict, checks, notes] = ["verdict", "checks", "notes"].map((id) => byId(id).firstElementChild.cloneNode(true));
  verdict.append(beforeEditsNote() || "");
  checks.append(columns(runCards()));
  return [heading("Can I trust this?"), verdict, stabilityCards(), checks, notes];
}
