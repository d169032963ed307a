// One theme.
import { address } from "./addresses.js";
import { flowsCard } from "./citations_view.js";
import { colourOf, data, themeOf, timeline } from "./data.js";
import { docs, rowsOfTheme } from "./documents.js";
import { themeTools } from "./edit_tools.js";
import { choices, columns, heading, html, stack, text } from "./elements.js";
import { counted, percent } from "./formats.js";
import { citedInDatabase, directionBadge, gradeBadge, searchChips, themeNumber } from "./labels.js";
import { documentsCard } from "./lists.js";
import { leadingCards } from "./review.js";
import { topicsCard } from "./topics_view.js";
import { changeInWords, trendCard } from "./trends_view.js";

// Each order is [its part of the address, its label, a number to sort by from the highest, a figure for each row].
const documentOrders = () => [
  ["typical", "Most typical", () => 0],
  data.flows && ["cited", "Most cited in this set", (row) => docs.citedBy[row]],
  docs.citedInDatabase.length > 0 && ["database", "Most cited in the database", (row) => docs.citedInDatabase[row] ?? -1, citedInDatabase],
  timeline?.isTime && ["newest", "Newest", (row) => docs.period[row]],
].filter(Boolean);

function mergedInWords(number) {
  const parts = Object.keys(data.mergedInto).filter((part) => data.mergedInto[part] === number);
  return parts.length > 0 && `It includes what was ${parts.length > 1 ? "themes" : "theme"} ${parts.join(", ")}. `;
}

export function themeView(part, order) {
  const theme = themeOf(Number(part));
  if (!theme) return undefined;
  const { number, name } = theme;
  const [orders, file] = [documentOrders(), ["theme", number, name]];
  const place = Math.max(orders.findIndex(([key]) => key === order), 0);
  const rows = rowsOfTheme(number).sort((a, b) => orders[place][2](b) - orders[place][2](a));
  const above = choices(orders.map(([key, label]) => [label, address("theme", number, key)]), place);
  const trendOf = (trend) => {
    const series = trend.themes[number];
    const verdict = trend.isOrdered && html("p", {}, (series.direction && [directionBadge(series.direction), " ", gradeBadge(theme)]) || (series.isUntested ? "Not tested since the merge:" : "No clear trend:"), " ", changeInWords(trend, series));
    return trendCard(trend, series, "theme", theme, colourOf(number), verdict);
  };
  return [
    html("p", { class: "trail" }, html("a", { href: address() }, "All themes"), ` › Theme ${number}`),
    heading(themeNumber(number), text(name)),
    html("div", { class: "note" }, `${counted(theme.documents, "document")}, ${percent(theme.share)} of all. `, mergedInWords(number), gradeBadge(theme), " ",
      html("a", { href: address("map", number) }, "See on the map"), " ", themeTools(theme)),
    searchChips(theme.phrases),
    columns(
      stack(documentsCard("Documents", rows, { file: [...file, orders[place][1], "documents"], above, amount: orders[place][3] }), topicsCard("Sub-themes", [...file, "topics"], theme.topics, "No topic lies mainly in this theme.", 8)),
      stack(data.trends.map(trendOf), data.flows && [flowsCard(number, true), flowsCard(number, false)]),
    ),
    leadingCards(theme),
  ];
}
