// The figures that Python worked out. The page formats them and tests nothing itself.
export const pristine = document.documentElement.cloneNode(true);
export const data = {};
export const GENERAL = -1;

const PALETTE = `#2f6fb7 #e07b22 #2f9463 #c9423f #8460b8 #1a9fae #b8901a #d160a2 #6d8f22 #8c5a3c
  #4a4fb0 #e8917c #17706e #a32f62 #67a9dd #7a7f8c #b07ad6 #55b98a #9c6a00 #24507a
  #c2603a #a3ad35 #6b3f86 #c98aa0 #3e6b35`.split(/\s+/);
export const colourOf = (number) => PALETTE[number % PALETTE.length];

let shownThemes;
export let shownTopics, timeline;
// Undefined for a hidden theme, and for none.
export const themeOf = (number) => shownThemes.get(number);
// The theme that one now belongs to: itself, unless it was merged.
export const ownerOf = (number) => data.mergedInto[number] ?? number;

export function indexData() {
  shownThemes = new Map(data.themes.map((theme) => [theme.number, theme]));
  shownTopics = data.topics.filter((topic) => !topic.hidden);
  timeline = data.trends.find((trend) => trend.isOrdered);
}

// As the file has it. A theme's `parts` are the themes as written, several after a merge in the page.
export function readData() {
  Object.assign(data, JSON.parse(document.getElementById("data").textContent));
  for (const theme of data.themes) theme.parts ??= [{ ...theme }];
  indexData();
}

readData();
