// A task's card: its rules, decisions and dead ends, where it stands, and its sessions.
const TASK_PARTS = ["rules", "decisions", "deadEnds", "briefs", "sessions"];
const taskByKey = new Map(data.tasks.map((task) => [task.key, task]));
for (const name of TASK_PARTS) {
  for (const task of data.tasks) task[name] = [];
  // A rule or a decision that is no task's has its own section anyway.
  const rest = name in words.tabs ? null : taskByKey.get("");
  for (const item of data[name]) ((item.task && taskByKey.get(item.task)) || rest)?.[name].push(item);
}
const tasks = data.tasks.filter((task) => task.key || TASK_PARTS.some((name) => task[name].length));
const taskNameOf = (card) => (card.task && taskByKey.has(card.task) ? say(words.ofTask, taskByKey.get(card.task).title) : "");

const taskTexts = (task) => [task.title, task.id, ...task.tags];
// A search finds rules and decisions in their own sections.
const taskRank = (task) =>
  Math.max(rank(task, taskTexts), best(task.sessions, sessionRank), best([...task.deadEnds, ...task.briefs], cardRank));

const cardList = (task, name, cards) => paged(`${name} ${task.key}`, cards, (card) => entryCard(card), 3);

function cardsOfTask(task, name, heading, cards) {
  return cards.length && tag("div", { class: `part ${name}` }, tag("h4", {}, heading), cardList(task, name, cards));
}

function summariesOf(task) {
  const list = (key, briefs) => () => cardList(task, key, briefs);
  if (query.length) return cardsOfTask(task, "briefs", words.standing, narrowed(task.briefs, cardRank));
  const [latest, ...earlier] = task.briefs;
  return [
    latest && folded(`standing ${task.key}`, [words.standing, " ", tag("span", { class: "meta" }, when(latest.time))], list("latest", [latest])),
    earlier.length && folded(`summaries ${task.key}`, say(words.earlierSummaries, earlier.length), list("earlier", earlier)),
  ];
}

function sessionsOf(task) {
  const found = narrowed(task.sessions, sessionRank);
  const sessions = found.length || !isHit(task, taskTexts) ? found : task.sessions;
  const list = paged(`sessions ${task.key}`, sessions, sessionCard, query.length ? 3 : 1);
  return sessions.length && tag("div", { class: "part" }, tag("h4", {}, `${words.sessions} (${number(sessions.length)})`), list);
}

function taskCard(task) {
  const current = (cards) => cards.filter((card) => !card.closed);
  const kept = [
    !query.length && cardsOfTask(task, "rules", words.tabs.rules, current(task.rules)),
    !query.length && cardsOfTask(task, "decisions", words.tabs.decisions, current(task.decisions)),
    cardsOfTask(task, "deadEnds", words.deadEnds, narrowed(task.deadEnds, cardRank)),
    summariesOf(task),
  ];
  const sessionsFirst = best(task.sessions, sessionRank) >= taskRank(task) && query.length;
  return tag("article", { class: task.isDone ? "task done" : "task" },
    tag("h3", {}, marked(task.title), " ", task.state && tag("span", { class: "state" }, task.state)),
    meta(when(task.time), ...task.tags.filter(Boolean).map(highlighted), task.id && marked(task.id)),
    !query.length && task.commands.map(([label, line]) => command(label, line)),
    sessionsFirst ? [sessionsOf(task), kept] : [kept, sessionsOf(task)]);
}
