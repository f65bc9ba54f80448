// The frame. It shows one section at a time, but while the reader searches, every section that has a hit.
const cardsOf = (items) => ({ items, rankOf: cardRank, draw: (card) => entryCard(card, taskNameOf(card)), step: 50 });
const sections = {
  tasks: { items: tasks, rankOf: taskRank, draw: taskCard, step: 10 },
  rules: cardsOf(data.rules),
  decisions: cardsOf(data.decisions),
  notes: cardsOf(data.notes),
  next: { items: data.next.map((text) => ({ text })), rankOf: (item) => rank(item, ownText), draw: nextCard, step: 1 },
};
const names = Object.keys(sections);
const FOUND_AT_FIRST = 5; // of each section, so that none pushes the others far down

const filter = tag("input", { type: "search", placeholder: `${words.filter} ( / )`, "aria-label": words.filter });
const links = Object.fromEntries(names.map((name) => [name, tag("a", { href: `#${name}` }, words.tabs[name], tag("span", {}))]));
const header = tag("header", {}, filter, tag("nav", {}, Object.values(links)));
const beginning = tag("div", {}); // where the header is before it sticks
const main = tag("main", {});

function section(name, items) {
  const { draw, step } = sections[name];
  const [advice, line] = words.empty[name];
  const list = query.length ? paged(`found ${name}`, items, draw, FOUND_AT_FIRST) : paged(name, items, draw, step);
  return tag("section", { id: `section-${name}` },
    query.length && tag("h2", {}, words.tabs[name]),
    items.length ? list : tag("article", {}, tag("p", {}, advice), line && command("", line)));
}

function show() {
  setQuery(filter.value);
  const current = names.find((name) => location.hash === `#${name}`) ?? names.find((name) => sections[name].items.length);
  const found = {};
  for (const name of names) {
    found[name] = narrowed(sections[name].items, sections[name].rankOf);
    links[name].lastChild.textContent = name === "next" && !query.length ? "" : number(found[name].length);
    links[name].ariaCurrent = name === current && !query.length ? "page" : null;
  }
  const rankOf = (name) => (found[name].length ? Math.floor(sections[name].rankOf(found[name][0])) : NO_MATCH);
  const drawn = (query.length ? narrowed(names, rankOf) : [current]).map((name) => section(name, found[name]));
  main.replaceChildren(...(drawn.length ? drawn : [meta(words.nothing)]));
  scrollTo(0, Math.min(scrollY, beginning.offsetTop));
}

function openSection(name) {
  filter.value = "";
  if (location.hash === `#${name}`) show();
  else location.hash = name;
}

// During a search, a section that has hits is scrolled to. Any other ends the search.
function follow(event, name, isToHits) {
  event.preventDefault();
  const hits = query.length && isToHits && document.getElementById(`section-${name}`);
  if (hits) hits.scrollIntoView();
  else openSection(name);
}

function welcome() {
  const steps = words.firstSteps.map(([label, line]) => command(label, line));
  return tag("main", {}, tag("article", { class: "welcome" }, tag("h2", {}, words.welcome), tag("p", {}, words.purpose), steps));
}

function notices() {
  const stale = data.notes.filter((note) => note.alert).length;
  const review = tag("a", { href: "#notes" }, words.review);
  review.onclick = (event) => follow(event, "notes", false);
  return [
    stale && tag("p", { class: "notice" }, say(words.stale, stale), " ", review),
    data.sessionsLeftOut && meta(say(words.leftOut, data.sessionsLeftOut)),
  ];
}

function start() {
  document.title = `${data.name} · Cairn`;
  document.body.append(tag("h1", {}, data.name), meta("Cairn", data.branch, say(words.written, when(data.written))));
  if (names.every((name) => !sections[name].items.length)) return document.body.append(welcome());
  filled(document.body, {}, [notices(), beginning, header, main, meta(words.limits)]);
  filter.oninput = window.onhashchange = show;
  for (const name of names) links[name].onclick = (event) => follow(event, name, true);
  new ResizeObserver(() => main.style.setProperty("--header", `${header.offsetHeight}px`)).observe(header);
  document.onkeydown = (event) => {
    if (event.key !== "/" || event.target === filter) return;
    event.preventDefault();
    filter.focus();
  };
  show();
}
start();
