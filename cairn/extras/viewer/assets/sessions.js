// A session's card: its chart, its compactions, what the agent was given, and its conversation.
const TURNS = 40; // events of a conversation that are drawn at a time
const FATES = ["searchable", "restored", "kept"];
const firstShown = new Map(); // by session, where its conversation was opened

const eventTexts = (event) => [event.text, event.failure ?? ""];
const ownText = (item) => [item.text];
const givenText = (compaction) => [compaction.given];
const headingTexts = (session) => [session.title, session.host, session.branch, session.id];
const hasHit = (compaction) => isHit(compaction, givenText) || compaction.facts.some(isLedgersHit);
// A message, a file or a command is found in the conversation already.
const isLedgersHit = (fact) => ["constraint", "value"].includes(fact.kind) && isHit(fact, ownText);

// The user's own words are better than others that match as well.
function eventRank(event) {
  const value = rank(event, eventTexts);
  return value && value + (event.kind === "user") / 2;
}

function sessionRank(session) {
  const isGiven = session.openings.some((opening) => isHit(opening, ownText)) || session.compactions.some(hasHit);
  return Math.max(best(session.events, eventRank), rank(session, headingTexts), isGiven ? HAS_WORDS : NO_MATCH);
}

function turn(session, event, attributes = {}) {
  session.isLong ??= spansDays(session.events.map((each) => each.time).filter(Boolean));
  const time = [session.isLong && day(event.time), clock(event.time)].filter(Boolean).join(", ");
  const label = tag("div", { class: "speaker" }, words.speakers[event.kind], tag("time", {}, time));
  const failure = event.failure && tag("pre", { class: "failure" }, marked(event.failure));
  const isCode = event.kind === "command" || event.kind === "edit";
  const isTyped = event.kind === "user" || event.kind === "goal";
  const text = isCode || isTyped ? excerpt(isCode ? "pre" : "p", event.id, event.text) : prose(event.id, event.text);
  return tag("div", { class: `turn ${event.kind}`, "data-id": event.id, ...attributes }, label, tag("div", {}, text, failure));
}

function conversation(session) {
  const key = `conversation ${session.id}`;
  const count = (...kinds) => session.events.filter((event) => kinds.includes(event.kind)).length;
  const tally = say(words.tally, count("user", "assistant"), count("command"), count("edit"));
  const content = () => {
    const first = firstShown.get(session.id) ?? 0;
    const showEarlier = () => openConversation(session, first, TURNS, lengths.get(key) ?? TURNS);
    return [first > 0 && button(say(words.earlier, first), showEarlier), paged(key, session.events.slice(first), (event) => turn(session, event), TURNS)];
  };
  const details = folded(key, [words.conversation, " ", tag("span", { class: "meta" }, tally)], content);
  return filled(details, { "data-conversation": session.id }, []);
}

// Draws the conversation from `lead` events before that place to `length` after it, and goes there.
function openConversation(session, place, lead, length = TURNS) {
  const key = `conversation ${session.id}`;
  firstShown.set(session.id, Math.max(0, place - lead));
  lengths.set(key, Math.min(lead, place) + length);
  opened.set(key, true);
  const drawn = conversation(session);
  document.querySelector(`[data-conversation="${CSS.escape(session.id)}"]`).replaceWith(drawn);
  const target = filled(drawn.querySelector(`[data-id="${session.events[place].id}"]`), { tabindex: -1 }, []);
  target.focus({ preventScroll: true });
  target.scrollIntoView({ block: "center" });
}

// Each hit stands between its neighbours.
function hits(session) {
  const events = session.events;
  const places = narrowed([...events.keys()], (place) => eventRank(events[place]));
  const neighbour = (event) => event && turn(session, event, { class: `turn ${event.kind} neighbour` });
  const draw = (place) =>
    tag("div", { class: "hit" },
      neighbour(events[place - 1]),
      turn(session, events[place]),
      neighbour(events[place + 1]),
      button(words.inConversation, () => openConversation(session, place, 3), { class: "link" }));
  return paged(`hits ${session.id}`, places, draw, 3);
}

function factGroup(session, key, fate, facts) {
  const heading = say(words.fateHeadings[fate], session.host);
  const draw = (fact, place) =>
    tag("div", { class: "fact" },
      tag("div", { class: "speaker" }, words.facts[fact.kind], fact.partial && ` (${words.partial})`),
      excerpt("p", `${key} ${place}`, fact.text));
  const found = facts.filter((fact) => isHit(fact, ownText));
  const list = () => paged(key, [...found, ...facts.filter((fact) => !found.includes(fact))], draw);
  if (fate === "kept") return folded(key, heading, list, facts.some(isLedgersHit));
  return tag("div", { class: `fates ${fate}` }, tag("h4", {}, heading), list());
}

function compaction(session, report, place, step) {
  const key = `compaction ${session.id} ${place}`;
  const groups = FATES.map((fate) => [fate, report.facts.filter((fact) => fact.fate === fate)]);
  const counts = groups.map(([fate, facts]) =>
    tag("span", { class: `fate ${facts.length ? fate : ""}` }, say(words.fates[fate], facts.length)));
  const summary = [`${words.speakers.compaction} ${place + 1} `, counts.map((count) => [count, " "])];
  const given = () => tag("pre", { class: "given" }, marked(report.given));
  const content = () => [
    meta(when(step?.at || report.time), step && fillOf(step)),
    report.encrypted && meta(say(words.encrypted, session.host)),
    groups.map(([fate, facts]) => facts.length && factGroup(session, `${key} ${fate}`, fate, facts)),
    report.given ? folded(`${key} given`, words.given, given, isHit(report, givenText)) : meta(words.notGiven),
  ];
  return folded(key, summary, content, hasHit(report));
}

function opening(session, given, place) {
  const summary = [words.opening, " ", tag("span", { class: "meta" }, when(given.time))];
  const content = () => tag("pre", { class: "given" }, marked(given.text));
  return folded(`opening ${session.id} ${place}`, summary, content, isHit(given, ownText));
}

function chartOf(session, steps) {
  if (!session.peak) return meta(words.uncounted);
  const chart = new Chart(session, steps);
  return [chart.picture, chart.key(), chart.readout];
}

function sessionCard(session) {
  const steps = withCompactionsDescribed(session.steps);
  const compactionSteps = steps.filter((step) => step.kind === "compaction");
  const peak = session.peak && `${say(words.peak, session.peak)} (${shareOf(session.peak, session)})`;
  const compactions = session.compactions.map((report, place) => ({ report, place }));
  if (query.length) compactions.sort((a, b) => hasHit(b.report) - hasHit(a.report));
  const draw = ({ report, place }) => compaction(session, report, place, compactionSteps[place]);
  const task = taskByKey.get(session.task);
  const isNamedByTask = task?.sessions.length === 1 && session.title.startsWith(task.title.replace(/…$/, ""));
  return tag("article", { class: "session" },
    !isNamedByTask && tag("h3", {}, marked(session.title)),
    meta(when(session.time), marked(session.host), session.branch && marked(session.branch), peak, marked(session.id)),
    query.length && hits(session),
    chartOf(session, steps),
    session.openings.map((given, place) => opening(session, given, place)),
    paged(`compactions ${session.id}`, compactions, draw, 8),
    conversation(session));
}
