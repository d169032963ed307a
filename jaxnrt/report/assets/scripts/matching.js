// Rank texts by how well they match typed words.
import { idf, stemOf, wordIndex, wordsOf } from "./words.js";

const UNSPACED_SCRIPT = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;
const [MOST_WORDS, MOST_JOINED, SHORTEST_MISSPELT] = [60, 3, 5];
// How well a text holds a word, from 0 to 1. A misspelt word makes only a near match.
export const [EXACT, LOOSE, MISSPELT] = [1, 0.8, 0.6];
// A near match scores at least this share of the best match.
const NEAR = 0.45;
// What is still to be typed of an ending that a stem lacks.
const UNTYPED = ["n", "on", "ion", "tion", "g", "ng", "l", "al", "c", "s", "es", "ve", "e"];

export const typedWords = (query) => wordsOf(query).slice(0, MOST_WORDS);

// By a letter added, dropped or changed, or by two that are swapped.
function isOneSlipApart(a, b) {
  if (Math.abs(a.length - b.length) > 1) return false;
  let same = 0;
  while (same < a.length && a[same] === b[same]) same++;
  const [restA, restB] = [a.slice(same), b.slice(same)];
  const swapped = restA[1] + restA[0] + restA.slice(2);
  return restA.slice(1) === restB.slice(1) || restA.slice(1) === restB || restA === restB.slice(1) || swapped === restB;
}

// A field is one text for each item. `weight` is how much a match in it counts.
export const fieldOf = (texts, weight = EXACT, formOf = stemOf) => ({ texts, weight, formOf, index: wordIndex(texts, formOf) });

// For each word, how well each item holds it. With `isUnfinished`, the last may be only a start.
export function hitsOf(words, fields, isUnfinished) {
  const hits = words.map(() => new Float64Array(fields[0].texts.length));
  const mark = (word, places, quality) => places?.forEach((place) => (hits[word][place] = Math.max(hits[word][place], quality)));
  const markAlike = (word, isAlike, quality) => {
    for (const { index } of fields) for (const [form, places] of index) if (isAlike(form)) mark(word, places, quality);
  };
  for (const { texts, weight, formOf, index, isOfNames } of fields) {
    words.forEach((word, first) => {
      if (isOfNames && word.length === 1) return; // an initial counts only beside its surname
      // "Tree map" finds "treemap".
      for (let last = first; last < Math.min(first + MOST_JOINED, words.length); last++) {
        const places = index.get(formOf(words.slice(first, last + 1).join("")));
        for (let each = first; each <= last; each++) mark(each, places, weight);
      }
      // And "treemap" finds "tree map".
      for (let cut = 2; cut < word.length - 1; cut++) {
        const [start, end] = [word.slice(0, cut), formOf(word.slice(cut))];
        const holdsBoth = (place) => wordsOf(texts[place]).some((own, at, all) => all[at - 1] === start && formOf(own) === end);
        if (index.has(formOf(start))) mark(first, index.get(end)?.filter(holdsBoth), weight);
      }
    });
  }
  words.forEach((word, at) => {
    if (UNSPACED_SCRIPT.test(word)) return markAlike(at, (form) => form.includes(word), EXACT);
    if (isUnfinished && at === words.length - 1) {
      const finished = UNTYPED.map((ending) => stemOf(word + ending));
      markAlike(at, (form) => form.startsWith(word) || finished.includes(form), LOOSE);
    }
    if (word.length < SHORTEST_MISSPELT || /\d/.test(word) || hits[at].some(Boolean)) return;
    const forms = [word, stemOf(word)];
    markAlike(at, (form) => form.length >= SHORTEST_MISSPELT - 1 && forms.some((own) => isOneSlipApart(own, form)), MISSPELT);
  });
  return hits;
}

// Of `places`, those that hold every word, and those that come near. Rare words count for more.
export function scored(hits, places) {
  const weights = hits.map((own) => idf(own.reduce((sum, quality) => sum + (quality > 0), 0), own.length));
  const total = weights.reduce((a, b) => a + b, 0);
  const found = [];
  for (const place of places) {
    let [sum, isWhole] = [0, true];
    for (let word = 0; word < hits.length; word++) {
      sum += weights[word] * hits[word][place];
      isWhole &&= hits[word][place] > MISSPELT;
    }
    if (sum > 0) found.push({ place, score: sum / total, isWhole });
  }
  const best = found.reduce((most, { score }) => Math.max(most, score), 0);
  return { whole: found.filter(({ isWhole }) => isWhole), near: found.filter(({ isWhole, score }) => !isWhole && score >= NEAR * best) };
}

// 1 for a text that is the words and no more, a half if it has them in their order, and else 0.
export function phraseScore(words, text) {
  const [wanted, own] = [words.map(stemOf).join(""), wordsOf(text).map(stemOf)];
  // Spaces do not count, but "flow" does not start within "outflow".
  const startsAt = (_, place) => own.slice(place).join("").startsWith(wanted);
  return own.join("") === wanted ? 1 : own.some(startsAt) / 2;
}
