// The frame. It shows one section at a time, but while the reader searches, every section that has a hit.
const cardsOf = (items) => ({ items, fits: cardMatches, draw: entryCard, step: 50 });
const sections = {
  sessions: { items: data.sessions, fits: sessionMatches, draw: sessionCard, step: 10 },
  next: { items: data.next.map((text) => ({ text })), fits: (item) => matches(item, ownText), draw: nextCard, step: 1 },
  rules: cardsOf(data.rules),
  decisions: cardsOf(data.decisions),
  deadEnds: cardsOf(data.deadEnds),
  briefs: cardsOf(data.briefs),
  notes: cardsOf(data.notes),
};
const names = Object.keys(sections);
const FOUND_AT_FIRST = 5; // of each section, so that none pushes the others far down

const filter = tag("input", { type: "search", placeholder: `${words.filter} ( / )`, "aria-label": words.filter });
const links = Object.fromEntries(names.map((name) => [name, tag("a", { href: `#${name}` }, words.tabs[name], tag("span", {}))]));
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
  const drawn = [];
  for (const name of names) {
    const items = query.length ? sections[name].items.filter(sections[name].fits) : sections[name].items;
    links[name].lastChild.textContent = name === "next" && !query.length ? "" : number(items.length);
    links[name].ariaCurrent = name === current && !query.length ? "page" : null;
    if (query.length ? items.length : name === current) drawn.push(section(name, items));
  }
  main.replaceChildren(...(drawn.length ? drawn : [meta(words.nothing)]));
}

function welcome() {
  const steps = words.firstSteps.map(([label, line]) => command(label, line));
  return tag("main", {}, tag("article", { class: "welcome" }, tag("h2", {}, words.welcome), tag("p", {}, words.purpose), steps));
}

function notices() {
  const stale = data.notes.filter((note) => note.alert).length;
  return [
    stale && tag("p", { class: "notice" }, say(words.stale, stale), " ", tag("a", { href: "#notes" }, words.review)),
    data.sessionsLeftOut && meta(say(words.leftOut, data.sessionsLeftOut)),
  ];
}

function start() {
  document.title = `${data.name} · Cairn`;
  document.body.append(tag("h1", {}, data.name), meta("Cairn", data.branch, say(words.written, when(data.written))));
  if (names.every((name) => !sections[name].items.length)) return document.body.append(welcome());
  filled(document.body, {}, [notices(), tag("header", {}, filter, tag("nav", {}, Object.values(links))), main, meta(words.limits)]);
  filter.oninput = window.onhashchange = show;
  for (const name of names) {
    links[name].onclick = (event) => {
      if (!query.length) return;
      event.preventDefault();
      document.getElementById(`section-${name}`)?.scrollIntoView();
    };
  }
  document.onkeydown = (event) => {
    if (event.key !== "/" || event.target === filter) return;
    event.preventDefault();
    filter.focus();
  };
  show();
}
start();
