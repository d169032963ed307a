// The topics, under their themes; and one topic.
import { address } from "./addresses.js";
import { BLUE } from "./charts.js";
import { colourOf, data, GENERAL, shownTopics, timeline } from "./data.js";
import { percentOfTopic, rowsOfTopic } from "./documents.js";
import { tableTool } from "./downloads.js";
import { topicTools } from "./edit_tools.js";
import { card, columns, heading, html, note, small, stack, text } from "./elements.js";
import { counted, percent } from "./formats.js";
import { gradeBadge, searchChips, themeLink, topicLink } from "./labels.js";
import { documentsCard, list } from "./lists.js";
import { trendCard } from "./trends_view.js";

const [WORDS_IN_LINE, WORDS_SHOWN] = [7, 12];

export function topicLine(number) {
  const topic = data.topics[number];
  const words = small(text(topic.frequent.slice(0, WORDS_IN_LINE).join(", ")));
  return [[topicLink(number), " ", gradeBadge(topic), words], `${percent(topic.share)} of the text`];
}

const topicsTool = (file, numbers) => tableTool(file, () => numbers.map((number) => {
  const { name, share, theme, frequent } = data.topics[number];
  return { topic: number, name, share, theme: theme === GENERAL ? "general wording" : theme, words: frequent.slice(0, WORDS_SHOWN).join("; ") };
}));

export const topicsCard = (title, file, numbers, otherwise, atFirst) =>
  card(title, numbers.length > 0 && topicsTool(file, numbers), list(numbers, topicLine, otherwise, atFirst));

export function hiddenTopicsInWords() {
  const hidden = data.topics.length - shownTopics.length;
  return hidden > 0 && `Of the fit's ${counted(data.topics.length, "topic")}, ${hidden} ${hidden === 1 ? "is" : "are"} hidden and not listed.`;
}

export function topicsView() {
  const entry = (number) => html("li", {}, topicLink(number), " ", gradeBadge(data.topics[number]));
  const branch = ({ number, topics }) => html("div", {}, html("h3", {}, themeLink(number)), html("ul", {}, topics.map(entry)));
  const general = data.generalTopics;
  const share = percent(general.reduce((sum, number) => sum + data.topics[number].share, 0));
  return [
    heading(counted(shownTopics.length, "topic")),
    note("A topic is a group of words that tend to occur together, and each document is a mix of a few. Each stands under the theme in which it is most at home. ", hiddenTopicsInWords()),
    card("Sub-themes", topicsTool(["topics by theme"], shownTopics.map(({ number }) => number)), html("div", { class: "tree", "data-arrows": 1 }, data.themes.map(branch))),
    general.length > 0 && html(
      "details", { class: "card", id: "general" },
      html("summary", {}, `General wording: ${counted(general.length, "topic")}, with ${share} of the text`),
      small("These occur in all themes much alike, so they tell little of a document's subject."),
      list(general, topicLine, "", general.length),
    ),
  ];
}

export function topicView(part) {
  const topic = data.topics[Number(part)];
  if (!topic || topic.hidden) return undefined;
  const { number, name, theme } = topic;
  const above = small(`Those with ${data.aboutPercent}% or more of their words in this topic. Short ones rank lower.`);
  const amount = (row) => `${percentOfTopic(row, number)}%`;
  return [
    html("p", { class: "trail" }, html("a", { href: address("topics") }, "All topics"), " › ", theme === GENERAL ? "General wording" : themeLink(theme)),
    heading(html("span", { class: "number topic" }, number), text(name)),
    html("div", { class: "note" }, `${percent(topic.share)} of the text. `, gradeBadge(topic), " ", topicTools(topic)),
    columns(
      documentsCard("Documents", rowsOfTopic(number), { file: ["topic", number, name, "documents"], above, amount, otherwise: "No document has so much of it." }),
      stack(
        card("Distinctive words", [], searchChips(topic.distinctive.slice(0, WORDS_SHOWN))),
        card("Frequent words", [], searchChips(topic.frequent.slice(0, WORDS_SHOWN))),
        timeline && trendCard(timeline, topic.series, "topic", topic, theme === GENERAL ? BLUE : colourOf(theme)),
      ),
    ),
  ];
}
