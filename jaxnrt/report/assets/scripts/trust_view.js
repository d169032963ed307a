// How far the fit can be trusted: Python's findings, and the charts of its runs.
import { data } from "./data.js";
import { tableTool } from "./downloads.js";
import { byId, card, columns, heading, html, small } from "./elements.js";
import { themeLink } from "./labels.js";
import { list } from "./lists.js";
import { runCards } from "./run_charts.js";

function stabilityCard() {
  const themes = [...data.themes].sort((a, b) => a.stability - b.stability);
  const describe = (theme) => [themeLink(theme.number), theme.stability.toFixed(2)];
  const rows = () => themes.map(({ number, name, stability }) => ({ theme: number, name, stability }));
  const explanation = small("How far a theme's documents stay together in each run alone, from 0 to 1. The least stable come first.");
  return card("Stability of each theme", tableTool(["stability of themes"], rows), explanation, list(themes, describe, "", 5));
}

export function trustView() {
  return [
    heading("Can I trust this?"),
    byId("findings").cloneNode(true).children[0],
    columns(
      runCards(),
      data.traces.fit.length > 1 && stabilityCard(),
    ),
    byId("notes").cloneNode(true).children[0],
  ];
}
