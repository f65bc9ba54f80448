// The card of a rule, a decision, a dead end, a brief or a note.
function cardTexts(card) {
  const fields = card.fields.map(([, text]) => text);
  return [card.id, card.title, card.body, card.code, card.alert, ...fields, ...card.tags, ...card.calls.map((call) => call.text)];
}
const cardRank = (card) => Math.max(rank(card, cardTexts), best(card.items, cardRank));

function stoppedCalls(rule) {
  const draw = (call) => tag("div", { class: "call" }, tag("time", {}, when(call.time)), tag("pre", {}, marked(call.text)));
  const found = rule.calls.filter((call) => isHit(call, ownText));
  return paged(`calls ${rule.id}`, found.length ? found : rule.calls, draw, 5);
}

function itemsOf(brief) {
  const key = `items ${brief.id}`;
  const found = brief.items.filter((item) => isHit(item, cardTexts));
  const content = () => paged(key, found.length ? found : brief.items, (item) => entryCard(item));
  if (!brief.closed) return content();
  return folded(key, say(words.items, brief.items.length), content, found.length > 0);
}

// `origin` names its task, where it is shown apart from that.
function entryCard(card, origin = "") {
  const field = ([label, text]) => tag("p", {}, tag("b", {}, `${label}: `), marked(text));
  return tag("article", { class: card.closed ? "closed" : "" },
    card.title && tag("h3", {}, marked(card.title)),
    card.body && prose(card.id, card.body),
    card.code && tag("pre", {}, marked(card.code)),
    card.fields.map(field),
    card.calls.length && stoppedCalls(card),
    card.alert && tag("p", { class: "alert" }, marked(card.alert)),
    card.commands.map(([label, line]) => command(label, line)),
    meta(...card.tags.map(highlighted), when(card.time), marked(card.id), origin),
    card.items.length && itemsOf(card));
}

function nextCard({ text }) {
  const bytes = new TextEncoder().encode(text).length;
  return tag("article", {}, meta(say(words.nextIntroduction, bytes)), tag("pre", { class: "given" }, marked(text)));
}
