// The reader's search. A text must have each word and each quoted phrase; one that has them all in a row is better.
const NO_MATCH = 0, HAS_WORDS = 1, HAS_PHRASE = 2;
let query = []; // of terms, each a list of words
let terms = [];
let phrase = null;
let anyTerm = null;

const plain = (text) => text.toLowerCase().replace(/[‘’ʼ]/g, "'").replace(/[“”„]/g, '"');

// A word of one or two letters is inside too many others, so it counts only by itself.
function patternOf(term) {
  const patterns = term.map((word) => {
    const escaped = word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/'/g, "['‘’ʼ]");
    return /^[a-z0-9]{1,2}$/.test(word) ? `\\b${escaped}\\b` : escaped;
  });
  return patterns.join('[\\s*`"“”„]+');
}

function setQuery(text) {
  const wordsOf = (part) => part.split(/\s+/).filter(Boolean);
  const parts = plain(text).split('"');
  query = parts.flatMap((part, place) => (place % 2 ? [wordsOf(part)] : wordsOf(part).map((word) => [word])));
  query = query.filter((term) => term.length);
  terms = query.map((term) => new RegExp(patternOf(term), "i"));
  phrase = query.length ? new RegExp(patternOf(query.flat()), "gi") : null;
  const telling = query.filter((term) => query.length === 1 || !/^[a-z]$/.test(term.join(" ")));
  const longestFirst = (telling.length ? telling : query).map(patternOf).sort((a, b) => b.length - a.length);
  anyTerm = query.length ? new RegExp(longestFirst.join("|"), "gi") : null;
}

const searched = new WeakMap();
// How well the texts that `textsOf` gives for the item match.
function rank(item, textsOf) {
  if (!query.length) return NO_MATCH;
  if (!searched.has(item)) searched.set(item, plain(textsOf(item).join("\n")));
  const text = searched.get(item);
  if (!query.every((term, place) => term.every((word) => text.includes(word)) && terms[place].test(text))) return NO_MATCH;
  return text.search(phrase) < 0 ? HAS_WORDS : HAS_PHRASE;
}
const isHit = (item, textsOf) => rank(item, textsOf) > NO_MATCH;
const best = (items, rankOf) => items.reduce((most, item) => Math.max(most, rankOf(item)), NO_MATCH);

// While the reader searches, only the items that match, the best first.
function narrowed(items, rankOf) {
  if (!query.length) return items;
  const ranked = items.map((item) => [item, rankOf(item)]).filter(([, value]) => value);
  return ranked.sort((a, b) => b[1] - a[1]).map(([item]) => item);
}

const patternFor = (text) => (phrase && text.search(phrase) >= 0 ? phrase : anyTerm);
const placeOfMatch = (text) => (query.length ? Math.max(0, text.search(patternFor(text))) : 0);
const matchesIn = (text) => (query.length ? [...text.matchAll(patternFor(text))].map((m) => [m.index, m.index + m[0].length]) : []);

// A part of a text, with the whole text's matches highlighted.
function marked(text, from = 0, to = text.length, matches = matchesIn(text)) {
  const parts = [];
  for (const [start, end] of matches) {
    if (end <= from || start >= to) continue;
    parts.push(text.slice(from, Math.max(from, start)), tag("mark", {}, text.slice(Math.max(from, start), Math.min(end, to))));
    from = Math.min(end, to);
  }
  return [...parts, text.slice(from, to)];
}
const highlighted = (text) => marked(text);
