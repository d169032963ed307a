// Match a typed name with authors, whichever of the two has initials and whichever order it has.
import { wordsOf } from "./words.js";

const MOST_FORENAMES = 3;

// "Kwan-Liu" is two forenames, and so is PubMed's "KL". A particle such as "van" is none.
function forenamesOf(author, surnames) {
  const given = author.slice(author.indexOf(",") + 1).match(/[\p{L}\p{M}]+/gu) ?? [];
  const isParticle = (part) => /^\p{Ll}{2}/u.test(part) && /\p{Lu}/u.test(author);
  return given.filter((part) => !isParticle(part) && !surnames.includes(wordsOf(part)[0]))
    .flatMap((part) => wordsOf(/^\p{Lu}{2,3}$/u.test(part) ? [...part].join(" ") : part));
}

const isSameName = (a, b) => a === b || (a[0] === b[0] && Math.min(a.length, b.length) === 1);

// Either side may have a middle initial that the other lacks.
const areSameNames = (typed, own) =>
  own.length > 0 && typed.every((name, place) => (place < own.length ? isSameName(name, own[place]) : name.length === 1));

// The places of the words that spell the author's name, if they give more than the word at `at`.
function nameAround(words, at, author, isInitials) {
  const own = wordsOf(author);
  if (!own.includes(words[at])) return [];
  const prefixes = (author.match(/\p{L}(?=['’])/gu) ?? []).flatMap(wordsOf); // the O of O'Brien is no initial
  const isShared = (place) => (words[place]?.length > 1 ? own : prefixes).includes(words[place]);
  let [first, last] = [at, at];
  while (isShared(first - 1)) first--;
  while (isShared(last + 1)) last++;
  const span = (from, to) => [...words.keys()].slice(Math.max(from, 0), to + 1);
  const forenames = forenamesOf(author, words.slice(first, last + 1));
  const spell = (places) => places.flatMap((place) => (isInitials(words[place]) ? [...words[place]] : words[place]));
  for (let length = MOST_FORENAMES; length > 0; length--) {
    const beside = [span(first - length, first - 1), span(last + 1, last + length)];
    const given = beside.find((places) => places.length === length && areSameNames(spell(places), forenames));
    if (given) return [...given, ...span(first, last)];
  }
  return last > first ? span(first, last) : [];
}

// Such as the "KL" of "Ma KL".
export const joinedInitials = (query) => (query.match(/\b\p{Lu}{2,3}\b/gu) ?? []).flatMap(wordsOf);

// For each row whose author the query names in full, the places of the words that do so.
export function namedAuthors(query, words, authors, rowsTitled) {
  const initials = joinedInitials(query);
  const named = new Map();
  if (words.length < 2) return named;
  words.forEach((word, at) => {
    const rows = word.length > 1 ? authors.index.get(word) ?? [] : [];
    const found = rows.flatMap((row) => authors.texts[row].split(";")
      .map((author) => [row, nameAround(words, at, author, (own) => initials.includes(own))]).filter(([, places]) => places.length));
    // In "Shneiderman browsing", a word of a title is not the name that B. stands for.
    const theirs = new Set(found.map(([row]) => row));
    const isSubject = words.map((own, place) => own.length > 1 && !initials.includes(own) && !authors.index.has(own) &&
      rowsTitled(own).some((row) => theirs.has(row) || (place > at && !query.includes(","))));
    for (const [row, places] of found) {
      if (!places.some((place) => isSubject[place])) named.set(row, [...(named.get(row) ?? []), ...places]);
    }
  });
  return named;
}
