// The documents, a column for each field. They come compressed.
import { data, ownerOf, themeOf } from "./data.js";
import { fieldOf } from "./matching.js";

export const docs = {};
let written, titles;

export async function unpackDocuments() {
  const text = atob(document.getElementById("documents").textContent);
  const bytes = new Uint8Array(text.length);
  for (let place = 0; place < text.length; place++) bytes[place] = text.charCodeAt(place);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  Object.assign(docs, await new Response(stream).json());
  for (const steps of docs.cites) {
    for (let place = 1; place < steps.length; place++) steps[place] += steps[place - 1];
  }
  written = { theme: docs.theme, bridges: docs.bridges };
  followThemes();
}

export const isListed = (row) => docs.theme[row] < 0 || Boolean(themeOf(docs.theme[row]));

// After the reader merges or hides. `docs.rows` are those that the page lists.
export function followThemes() {
  docs.theme = written.theme.map(ownerOf);
  docs.rows = docs.id.map((_, row) => row).filter(isListed);
  docs.bridges = written.bridges.map((bridge) => ({ ...bridge, other: ownerOf(bridge.other) }))
    .filter(({ row, other }) => isListed(row) && themeOf(other) && other !== docs.theme[row]);
}

export const titleOf = (row) => docs.title[row] || docs.id[row];
export const titleField = () => (titles ??= fieldOf(docs.id.map((_, row) => titleOf(row))));
export const doiOf = (row) => (docs.doi[row] === 1 ? docs.id[row] : docs.doi[row]);
export const citingRows = (row) => docs.rows.filter((other) => docs.cites[other].includes(row));

// The most typical come first. The parts of a theme that was merged in the page take turns.
export function rowsOfTheme(number) {
  const rows = docs.rows.filter((row) => docs.theme[row] === number);
  const parts = [...new Set(rows.map((row) => written.theme[row]))].map((part) => rows.filter((row) => written.theme[row] === part));
  return parts.flatMap((own) => own.map((row, place) => [row, place / own.length])).sort((a, b) => a[1] - b[1]).map(([row]) => row);
}

// A mix is stored as [number, percent, number, percent, ...], largest first.
export function partsOf(mix) {
  return Array.from({ length: mix.length / 2 }, (_, part) => mix.slice(2 * part, 2 * part + 2));
}

export function percentOfTopic(row, topic) {
  const mix = docs.topics[row];
  for (let place = 0; place < mix.length; place += 2) if (mix[place] === topic) return mix[place + 1];
  return 0;
}

export function rowsOfTopic(topic) {
  const score = (row) => percentOfTopic(row, topic) * docs.weight[row];
  const rows = docs.rows.filter((row) => percentOfTopic(row, topic) >= data.aboutPercent);
  return rows.sort((a, b) => score(b) - score(a));
}
