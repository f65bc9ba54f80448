// A session's context over time. Pointing at it, or the arrow keys, put one step's figures in the line below.
const LONGEST_PAUSE = 600; // seconds
const HEIGHT = 200;
const MARGIN = { left: 44, right: 12, top: 24, bottom: 22 };
const LABEL_WIDTH = 26;
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

// Each step's place from 0 to 1, on an axis that shortens pauses.
function placesOf(steps) {
  let elapsed = 0;
  const spent = steps.map((step, n) => {
    if (n) elapsed += Math.min(Math.max(step.at - steps[n - 1].at, 1), LONGEST_PAUSE);
    return elapsed;
  });
  return spent.map((seconds) => (elapsed ? seconds / elapsed : 0.5));
}

// Gives each compaction its number, and the readings on both sides of it.
function withCompactionsDescribed(steps) {
  let count = 0;
  const neighbour = (place, way) => {
    while (steps[(place += way)]?.kind === "handoff");
    return steps[place]?.kind === "reading" ? steps[place].tokens : 0;
  };
  return steps.map((step, place) => {
    if (step.kind !== "compaction") return step;
    return { ...step, number: ++count, before: step.tokens || neighbour(place, -1), after: neighbour(place, 1) };
  });
}

function fillOf(step) {
  return say(words.beforeAndAfter, step.before || words.unknown, step.after || words.unknown);
}

function describe(step, session) {
  if (step.kind === "handoff") return `${words.handoff} · ${when(step.at)}`;
  if (step.kind === "compaction") return `${words.speakers.compaction} ${step.number} · ${when(step.at)} · ${fillOf(step)}`;
  return `${when(step.at)} · ${say(words.tokens, step.tokens)}${session.window ? ` (${shareOf(step.tokens, session)})` : ""}`;
}

function shareOf(tokens, { window, isGuessed, outgrown }) {
  if (!window) return outgrown ? say(words.outgrown, outgrown) : words.noWindow;
  return say(isGuessed ? words.ofGuess : words.ofWindow, Math.round((100 * tokens) / window), window);
}

class Chart {
  constructor(session, steps) {
    this.session = session;
    this.steps = steps;
    this.places = placesOf(steps);
    this.top = Math.max(session.window || 0, session.peak);
    this.chosen = -1;
    this.picture = shape("svg", { class: "chart", tabindex: 0, role: "group", "aria-label": `${words.key.line}. ${words.chart}`, height: HEIGHT });
    this.readout = tag("p", { class: "meta readout", "aria-live": "polite" }, words.chart);
    this.picture.onpointermove = this.picture.onpointerdown = (event) => this.point(event);
    this.picture.onkeydown = (event) => this.press(event);
    new ResizeObserver(([change]) => this.draw(change.contentRect.width)).observe(this.picture);
  }

  x(place) {
    return MARGIN.left + this.places[place] * (this.width - MARGIN.left - MARGIN.right);
  }

  y(tokens) {
    return MARGIN.top + (1 - tokens / this.top) * (HEIGHT - MARGIN.top - MARGIN.bottom);
  }

  draw(width) {
    if (!width || width === this.width) return;
    this.width = width;
    this.cursor = shape("circle", { class: "cursor" });
    const parts = [this.zones(), this.tokenAxis(), this.timeAxis(), this.line(), this.marks(), this.cursor];
    this.picture.replaceChildren(...parts.flat(Infinity));
  }

  zones() {
    if (!this.session.window) return [];
    const edges = [0, ...data.thresholds.map((share) => share * this.session.window), this.top];
    const width = this.width - MARGIN.left - MARGIN.right;
    return ["green", "yellow", "red"].map((zone, n) => {
      const y = this.y(edges[n + 1]);
      return shape("rect", { class: zone, x: MARGIN.left, width, y, height: this.y(edges[n]) - y });
    });
  }

  tokenAxis() {
    const magnitude = 10 ** Math.floor(Math.log10(this.top / 4));
    const gap = [1, 2, 2.5, 5, 10].map((factor) => factor * magnitude).find((each) => this.top / each <= 5.5);
    const ticks = Array.from({ length: Math.floor(this.top / gap) + 1 }, (_, n) => n * gap);
    return ticks.map((tokens) => [
      shape("line", { class: "grid", x1: MARGIN.left, x2: this.width - MARGIN.right, y1: this.y(tokens), y2: this.y(tokens) }),
      shape("text", { class: "tokens", x: MARGIN.left - 6, y: this.y(tokens) + 4 }, compact.format(tokens)),
    ]);
  }

  timeAxis() {
    const labels = [];
    const withDays = spansDays(this.steps.map((step) => step.at).filter(Boolean));
    const width = withDays ? 100 : 60;
    let free = 0;
    this.steps.forEach((step, place) => {
      const x = Math.min(Math.max(this.x(place), width / 2), this.width - width / 2);
      if (x < free || !step.at) return;
      free = x + width + 40;
      labels.push(shape("text", { class: "time", x, y: HEIGHT - 5 }, withDays && `${day(step.at)}, `, clock(step.at)));
    });
    return labels;
  }

  key() {
    const has = (kind) => this.steps.some((step) => step.kind === kind);
    const zones = this.session.window ? ["green", "yellow", "red"] : [];
    const names = { ...words.key, compaction: words.speakers.compaction, handoff: words.handoff };
    const shown = ["line", ...["compaction", "handoff"].filter(has), ...zones];
    return tag("p", { class: "meta key" }, shown.map((name) => tag("span", { class: name }, names[name])));
  }

  // At a compaction it falls straight down.
  line() {
    const heightsOf = (step) => (step.kind === "compaction" ? [step.before, step.after] : [step.tokens]).filter(Boolean);
    const points = this.steps.flatMap((step, place) => heightsOf(step).map((tokens) => [this.x(place), this.y(tokens)]));
    if (points.length === 1) points.push([points[0][0] + 1, points[0][1]]);
    return shape("polyline", { points: points.join(" ") });
  }

  // Where compactions crowd, only some have their number written. Each can be reached with the Tab key.
  marks() {
    let free = 0;
    return this.steps.flatMap((step, place) => {
      if (step.kind === "reading") return [];
      const x = this.x(place);
      const label = describe(step, this.session);
      const mark = shape("g", { class: `mark ${step.kind}`, tabindex: 0, role: "img", "aria-label": label });
      const symbol = step.kind === "handoff" ? "m0 -2l5 6l-5 6l-5 -6z" : "m-4 -6h8l-4 7z";
      mark.append(shape("line", { x1: x, x2: x, y1: MARGIN.top, y2: this.y(0) }), shape("path", { d: `M${x} ${MARGIN.top}${symbol}` }));
      if (step.number && x >= free) {
        mark.append(shape("text", { x, y: MARGIN.top - 10 }, String(step.number)));
        free = x + LABEL_WIDTH;
      }
      mark.addEventListener("focus", () => this.choose(place));
      return [mark];
    });
  }

  // A mark is thin, so it counts as nearer than it is.
  point(event) {
    const x = event.clientX - this.picture.getBoundingClientRect().left;
    const distances = this.steps.map((step, place) => Math.abs(this.x(place) - x) - (step.kind === "reading" ? 0 : 8));
    this.choose(distances.indexOf(Math.min(...distances)));
  }

  press(event) {
    const last = this.steps.length - 1;
    const place = { ArrowLeft: this.chosen - 1, ArrowRight: this.chosen + 1, Home: 0, End: last }[event.key];
    if (place === undefined) return;
    event.preventDefault();
    this.choose(Math.min(Math.max(place, 0), last));
  }

  choose(place) {
    const step = this.steps[place];
    this.chosen = place;
    this.readout.textContent = describe(step, this.session);
    this.readout.classList.add("chosen");
    filled(this.cursor, { r: 4, cx: this.x(place), cy: this.y(step.tokens || step.before || this.top) }, []);
  }
}
