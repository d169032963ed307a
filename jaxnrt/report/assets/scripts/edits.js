// The reader's edits, made to the page's data as `jaxnrt report` would make them to the fit.
// Counts are added up at once. What needs a test or a new ranking waits for that command.
import { data, indexData, readData, themeOf } from "./data.js";
import { followThemes } from "./documents.js";
import { asTextCell } from "./downloads.js";
import { counted } from "./formats.js";

// Each is { kind, number, ... }, with a kind from EDITS.
export const edits = [];

// Both files begin with the column of numbers.
function setCell(file, number, column, value) {
  const [header, ...rows] = data.files[file];
  rows.find((row) => Number(row[0]) === number)[header.indexOf(column)] = value;
}

// A merged theme goes by its own name, or else by one that was given to a part of it.
const nameOfParts = (parts) => (parts.find(({ name, defaultName }) => name !== defaultName) ?? parts[0]).name;

// As wilson_intervals in trends.py.
function wilsonInterval(count, total) {
  const [z, size] = [data.intervalZ, Math.max(total, 1)];
  const [share, middle] = [count / size, (count + z ** 2 / 2) / (size + z ** 2)];
  const reach = (z * Math.sqrt(count * (1 - share) + z ** 2 / 4)) / (size + z ** 2);
  return { shares: share, low: Math.min(Math.max(middle - reach, 0), share), high: Math.max(Math.min(middle + reach, 1), share) };
}

function addSeries({ totals, themes }, number, into) {
  const [own, other] = [themes[into], themes[number]];
  own.counts = own.counts.map((count, group) => count + other.counts[group]);
  const intervals = own.counts.map((count, group) => wilsonInterval(count, totals[group]));
  for (const key of ["shares", "low", "high"]) own[key] = intervals.map((interval) => interval[key]);
  Object.assign(own, { early: own.early + other.early, late: own.late + other.late, direction: "", isUntested: true });
}

function addFlows(number, into) {
  const { pairs } = data.flows;
  const add = (own, other) => {
    const [citations, expected] = [own.citations + other.citations, own.expected + other.expected];
    Object.assign(own, { citations, expected, lift: expected > 0 ? citations / expected : null, standsOut: false });
  };
  data.flows.within += (pairs[number][into].citations + pairs[into][number].citations) / data.numLinks;
  for (const other of data.themes) add(pairs[into][other.number], pairs[number][other.number]);
  for (const other of data.themes) add(pairs[other.number][into], pairs[other.number][number]);
}

function mergeTheme({ number, into }) {
  const [theme, other] = [themeOf(into), themeOf(number)];
  const [own, ...joined] = [...theme.parts, ...other.parts];
  const parts = [own, ...joined.sort((a, b) => a.number - b.number)];
  const longest = Math.max(theme.phrases.length, other.phrases.length);
  const inTurn = Array.from({ length: longest }, (_, place) => [theme.phrases[place], other.phrases[place]]).flat().filter(Boolean);
  Object.assign(theme, {
    parts, name: nameOfParts(parts), share: theme.share + other.share, documents: theme.documents + other.documents,
    phrases: [...new Set(inTurn)].slice(0, longest), topics: [...theme.topics, ...other.topics],
    stability: null, grade: theme.grade && "not yet rated",
  });
  for (const topic of data.topics) if (topic.theme === number) topic.theme = into;
  for (const trend of data.trends) addSeries(trend, number, into);
  if (data.flows) addFlows(number, into);
  for (const part in data.mergedInto) if (data.mergedInto[part] === number) data.mergedInto[part] = into;
  data.mergedInto[number] = into;
  data.themes = data.themes.filter((one) => one !== other).sort((a, b) => b.documents - a.documents || a.number - b.number);
  setCell("themes.csv", number, "merge_into", `${into}`);
}

function hideTheme({ number }) {
  for (const topic of data.topics) if (topic.theme === number) topic.hidden = true;
  data.numShown -= themeOf(number).documents;
  data.numHidden += 1;
  data.themes = data.themes.filter((theme) => theme.number !== number);
  setCell("themes.csv", number, "hidden", "yes");
}

// An empty name brings back the one made of words.
function renameTheme({ number, name }) {
  const theme = themeOf(number);
  theme.parts[0].name = name || theme.defaultName;
  theme.name = nameOfParts(theme.parts);
  setCell("themes.csv", number, "name", asTextCell(theme.parts[0].name));
}

function renameTopic({ number, name }) {
  const topic = data.topics[number];
  topic.name = name || topic.defaultName;
  setCell("topics.csv", number, "name", asTextCell(topic.name));
}

export const EDITS = {
  merge: { make: mergeTheme, file: "themes.csv", said: ({ number, into }) => `Theme ${number} is merged into theme ${into}.` },
  hide: { make: hideTheme, file: "themes.csv", said: ({ number }) => `Theme ${number} is hidden.` },
  renameTheme: { make: renameTheme, file: "themes.csv", said: ({ number }) => `Theme ${number} is renamed.` },
  renameTopic: { make: renameTopic, file: "topics.csv", said: ({ number }) => `Topic ${number} is renamed.` },
};

function replayEdits() {
  readData();
  for (const edit of edits) EDITS[edit.kind].make(edit), indexData();
  data.heading = `${counted(data.themes.length, "theme")} in ${counted(data.numDocuments, "document")}`;
  followThemes();
  dispatchEvent(new Event("edited"));
}

export const makeEdit = (edit) => (edits.push(edit), replayEdits());
export const undoEdit = () => (edits.pop(), replayEdits());
