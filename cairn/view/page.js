"use strict";
// Stored text only ever becomes a text node.
const data = JSON.parse(document.getElementById("data").textContent);
const words = data.words;
const PAGE = 50;
const LONGEST_PAUSE = 600; // seconds

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}
const tag = (name, attributes, ...children) => filled(document.createElement(name), attributes, children);
const shape = (name, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, children);
const meta = (...parts) => tag("p", { class: "meta" }, parts.filter(Boolean).join(" · "));
const field = (name, text) => text && tag("p", {}, tag("b", {}, `${name}: `), text);
const when = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

function paged(parent, items, draw, holder = parent) {
  let shown = 0;
  const more = tag("button", { type: "button" }, words.more);
  const grow = () => {
    const added = items.slice(shown, (shown += PAGE)).map(draw);
    holder.append(...added);
    shown < items.length ? parent.append(more) : more.remove();
    return added[0];
  };
  more.onclick = () => filled(grow(), { tabindex: -1 }, []).focus();
  grow();
}

function folded(summary, fill) {
  const details = tag("details", {}, tag("summary", {}, summary));
  details.addEventListener("toggle", () => fill(details), { once: true });
  return details;
}

// The place, from 0 to 100, of each moment on an axis that shortens pauses.
function axis(moments) {
  let elapsed = 0;
  const spent = moments.map((at, n) => (elapsed += n && Math.min(Math.max(at - moments[n - 1], 1), LONGEST_PAUSE)));
  return spent.map((seconds) => (elapsed ? (100 * seconds) / elapsed : 50));
}

function chart(session, peak) {
  const steps = [...session.points.map(([at, tokens]) => ({ at, tokens })), ...session.marks].sort((a, b) => a.at - b.at);
  const places = axis(steps.map((step) => step.at));
  const top = Math.max(session.window || 0, peak);
  const y = (tokens) => 100 - (100 * tokens) / top;
  const plot = shape("svg", { y: 0, height: "100%", viewBox: "0 0 100 100", preserveAspectRatio: "none" });
  const picture = shape("svg", { role: "img", "aria-label": words.chart }, shape("title", {}, words.chart));
  const edges = session.window ? [0, ...data.thresholds.map((share) => share * session.window), top] : [];
  ["green", "yellow", "red"].slice(0, edges.length).forEach((zone, n) => {
    const [high, low] = [y(edges[n + 1]), y(edges[n])];
    picture.append(shape("rect", { class: zone, y: `${high}%`, width: "100%", height: `${low - high}%` }));
    if (n) picture.append(shape("text", { x: 4, y: `${low}%`, dy: -4 }, `${Math.round(100 * data.thresholds[n - 1])}%`));
  });
  const line = steps.flatMap((step, n) => (step.kind ? [] : [`${places[n]},${y(step.tokens)}`]));
  plot.append(shape("polyline", { points: (line.length > 1 ? line : [`0,${y(peak)}`, `100,${y(peak)}`]).join(" ") }));
  let compactions = 0;
  steps.forEach((step, n) => {
    if (!step.kind) return;
    const x = `${places[n]}%`;
    const isHandoff = step.kind === "handoff";
    const side = places[n] > 80 ? { "text-anchor": "end", dx: -4 } : { dx: 4 };
    picture.append(
      shape("line", { class: step.kind, x1: x, x2: x, y2: "100%" }),
      shape("text", { class: step.kind, x, y: isHandoff ? 27 : 13, ...side }, isHandoff ? "◆" : `▼${++compactions}`),
    );
  });
  picture.append(plot);
  return picture;
}

const fate = (name, count) => tag("span", { class: `fate ${name}` }, count === undefined ? "" : `${count} `, words.fates[name]);

function lossReport(report, query) {
  const summary = [`${words.compaction} ${report.number} `, Object.entries(report.counts).map(([name, n]) => [fate(name, n), " "])];
  return folded(summary, (details) => {
    const matching = report.facts.filter((fact) => matches(fact, query));
    const table = tag("table", {});
    details.append(report.summary === "encrypted" ? meta(words.encrypted) : "", table);
    const row = (fact) => tag("tr", {}, [words.facts[fact.kind], [fate(fact.fate), fact.partial ? ` ${words.partial}` : ""], fact.text].map((cell) => tag("td", {}, cell)));
    paged(details, matching.length ? matching : report.facts, row, table);
  });
}

function sessionCard(session, query) {
  const peak = Math.max(0, ...session.points.map((point) => point[1]));
  const share = session.window ? ` (${Math.round((100 * peak) / session.window)}%)` : "";
  const symbols = { compaction: "▼", handoff: "◆" };
  const legend = Object.keys(symbols).filter((kind) => session.marks.some((mark) => mark.kind === kind));
  const span = peak && [session.points[0], session.points.at(-1)].map(([at]) => when(at * 1000)).join(" – ");
  return tag("article", {},
    tag("h3", {}, session.title),
    meta(session.host, session.branch, `${words.requests}: ${session.requests}`, peak && `${words.peak}: ${peak.toLocaleString()}${share}`, session.id),
    peak ? chart(session, peak) : meta(words.uncounted),
    meta(span || when(session.time), ...legend.map((kind) => `${symbols[kind]} ${words[kind]}`)),
    session.compactions.map((report) => lossReport(report, query)));
}

const exact = (entry, text) => text && [tag("pre", {}, text), entry.check === "unverified" && tag("p", { class: "alert" }, entry.check)];
const decisionsById = new Map(data.decisions.map((decision) => [decision.id, decision]));

function entryCard(entry) {
  const isCode = entry.kind === "verbatim";
  const evidence = (entry.kind === "decision" && data.evidence[entry.brief || entry.id]) || [];
  return tag("article", { class: ["accepted", "proposed"].includes(entry.status) ? "" : "closed" },
    (!isCode || entry.label) && tag("h3", {}, isCode ? entry.label : entry.text),
    exact(entry, isCode ? entry.text : entry.quote),
    field(words.why, entry.why),
    field(words.alternatives, entry.alternatives?.join("; ")),
    entry.supersedes?.map((id) => field(words.supersedes, decisionsById.get(id)?.text ?? id)),
    meta(entry.id, entry.status, entry.scope, entry.source, entry.branch, when(entry.time)),
    evidence.length && folded(`${words.evidence} (${evidence.length})`, (details) => paged(details, evidence, entryCard)));
}

function memoryCard(note) {
  return tag("article", {},
    tag("h3", {}, note.title),
    tag("p", {}, note.body),
    field(words.why, note.why),
    note.stale && tag("p", { class: "alert" }, note.remark),
    meta(note.id, note.kind, note.topic, note.anchor, when(note.time)));
}

function briefPage(main, items, query) {
  main.append(meta(data.brief.id, data.brief.origin));
  if (data.brief.prose && matches({ prose: data.brief.prose }, query)) main.append(tag("article", {}, tag("p", {}, data.brief.prose)));
  for (const [kind, title] of Object.entries(words.buckets)) {
    const ofKind = items.filter((item) => item.kind === kind);
    if (ofKind.length) paged(main.appendChild(tag("section", {}, tag("h2", {}, title))), ofKind, entryCard);
  }
}

const cards = (draw) => (main, items, query) => paged(main, items, (item) => draw(item, query));
const pages = {
  sessions: [data.sessions, cards(sessionCard)],
  brief: [data.brief?.items ?? [], briefPage],
  decisions: [data.decisions, cards(entryCard)],
  memories: [data.memories, cards(memoryCard)],
};

const texts = new WeakMap();
const textOf = (value) => (typeof value === "string" ? value : value ? Object.values(value).map(textOf).join(" ") : "");
function matches(item, query) {
  if (query.length && !texts.has(item)) texts.set(item, textOf(item).toLowerCase());
  return query.every((word) => texts.get(item).includes(word));
}

const filter = tag("input", { type: "search", placeholder: `${words.filter} ( / )`, "aria-label": words.filter });
const links = Object.keys(pages).map((name) => tag("a", { href: `#${name}` }, words[name], tag("span", {})));
const main = tag("main", {});

function show() {
  const query = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  const names = Object.keys(pages);
  const current = names.find((name) => location.hash === `#${name}`) ?? names.find((name) => pages[name][0].length) ?? "brief";
  main.replaceChildren();
  Object.entries(pages).forEach(([name, [all, draw]], n) => {
    const items = all.filter((item) => matches(item, query));
    links[n].lastChild.textContent = items.length.toLocaleString();
    name === current ? links[n].setAttribute("aria-current", "page") : links[n].removeAttribute("aria-current");
    if (name !== current) return;
    items.length || (name === "brief" && data.brief?.prose) ? draw(main, items, query) : main.append(meta(words.nothing));
  });
}

document.title = `${data.name} · Cairn`;
document.body.append(tag("h1", {}, data.name, tag("small", {}, `${data.branch} · Cairn`)), tag("header", {}, tag("nav", {}, links), filter), main);
filter.oninput = window.onhashchange = show;
document.onkeydown = (event) => {
  if (event.key !== "/" || event.target === filter) return;
  event.preventDefault();
  filter.focus();
};
show();
