// Words as the search compares them, and an index of the texts that hold each.
const WORD = /[\p{L}\p{N}\p{M}]+/gu;
const PLAIN_LETTERS = { ø: "o", ł: "l", đ: "d", ı: "i", ß: "ss", æ: "ae", œ: "oe" };

// In order: plurals, British spellings, then endings. Enough of a word stays to tell it from others.
const ENDINGS = [
  [/(?<=..)ies$/, "y"], [/(?<=ss|x|ch|sh)es$|(?<=..[^sui])s$/, ""],
  [/ysis$/, "yze"], [/(?<=...[iy])s(?=e|ing|at)/, "z"], [/(?<=...)our/, "or"], [/(?<=..[tb])re$/, "er"], [/(?<=..)[ao]e(?=..)/, "e"], [/ogue$/, "og"],
  [/(?<=..ic)al(?:ly)?$/, ""], [/(?<=iz)ation$|(?<=....[st])i(?:on|ve)$|(?<=......)ic$|(?<=.....)l?y$/, ""],
  [/(?<=....)(?:ing|ed|e)$/, ""], [/(?<=..)([^aeiou\d])\1$/, "$1"],
];

// Without case or accents.
export const wordsOf = (text) =>
  text.normalize("NFKD").toLowerCase().replace(/[\u0300-\u036føłđıßæœ]/g, (letter) => PLAIN_LETTERS[letter] ?? "").match(WORD) ?? [];

export function remembering(work) {
  const known = new Map();
  return (key) => known.get(key) ?? known.set(key, work(key)).get(key);
}

// "Bundles" and "bundling" have one stem, and so have "visualise" and "visualization".
export const stemOf = remembering((word) => ENDINGS.reduce((stem, [ending, kept]) => stem.replace(ending, kept), word));

// "Tree-maps" counts both as two words and as one.
function spellingsOf(chunk) {
  const words = wordsOf(chunk);
  return words.length > 1 ? [...words, words.join("")] : words;
}

export const stemsOf = (text) => new Set(text.split(" ").flatMap(spellingsOf).map(stemOf));

// From each word, in the form that `formOf` gives it, to the places of the texts that hold it.
export function wordIndex(texts, formOf = stemOf) {
  const index = new Map();
  const placesOf = (form) => index.get(form) ?? index.set(form, []).get(form);
  const listsOf = remembering((chunk) => spellingsOf(chunk).map((word) => placesOf(formOf(word))));
  texts.forEach((text, place) => {
    for (const chunk of text.split(" ")) {
      for (const places of listsOf(chunk)) if (places[places.length - 1] !== place) places.push(place);
    }
  });
  return index;
}

export const idf = (holding, total) => Math.log((total + 1) / (holding + 0.5));
