// The Markdown that agents write, from `from` to `to` of a text. A link stays text: nothing here can load or lead away.
const INLINE = /(`+)([^`]+)\1|\*\*(?=\S)(.+?)\*\*|(?<![\w*])\*(?=[^\s*])([^*]+)(?<=\S)\*(?![\w*])|\[([^[\]]+)\]\(([^()\s]+)\)/g;
const LINE_START = /^(?:(#{1,6}) +|( *)(?:[-*+]|(\d+[.)])) +|(>) ?)/;

function markdown(text, from, to) {
  const matches = matchesIn(text);
  const piece = (start, end) => (Math.max(start, from) < Math.min(end, to) ? marked(text, Math.max(start, from), Math.min(end, to), matches) : []);

  function inline(start, end) {
    const parts = [];
    let done = start;
    for (const found of text.slice(start, end).matchAll(INLINE)) {
      const [whole, ticks, , bold, italic, label] = found;
      const [at, after] = [start + found.index, start + found.index + whole.length];
      parts.push(piece(done, at));
      done = after;
      if (after <= from || at >= to) continue;
      if (ticks) parts.push(tag("code", {}, piece(at + ticks.length, after - ticks.length)));
      else if (bold) parts.push(tag("strong", {}, inline(at + 2, after - 2)));
      else if (italic) parts.push(tag("em", {}, inline(at + 1, after - 1)));
      else parts.push(inline(at + 1, at + 1 + label.length), " ", tag("span", { class: "meta" }, piece(at + label.length + 2, after)));
    }
    return [parts, piece(done, end)];
  }

  function row(start, line) {
    const cells = [...line.matchAll(/\|((?:\\\||[^|])*)(?=\|)/g)];
    return tag("tr", {}, cells.map((cell) => tag("td", {}, inline(start + cell.index + 1, start + cell.index + cell[0].length))));
  }

  function paragraph(start, line) {
    const [lead = "", heading, indent, number, quote] = line.match(LINE_START) ?? [];
    const content = inline(start + lead.length, start + line.length);
    if (indent !== undefined) return tag("p", { class: indent ? "item inner" : "item", "data-sign": number ?? "•" }, content);
    return tag("p", { class: heading ? "heading" : quote ? "quote" : "" }, content);
  }

  const blocks = [];
  const block = (name) => (blocks.at(-1)?.localName === name ? blocks.at(-1) : blocks[blocks.push(tag(name, {})) - 1]);
  let [next, fence] = [0, ""];
  for (const line of text.slice(0, to + 2000).split("\n")) {
    const start = next;
    next += line.length + 1;
    const sign = line.match(/^\s*(`{3,}|~{3,})[^`]*$/)?.[1];
    if (sign && sign.startsWith(fence)) fence = fence ? "" : sign;
    else if (next <= from || start >= to) continue;
    else if (fence) filled(block("pre"), {}, piece(start, next));
    else if (/^[\s|:*_-]*$/.test(line)) continue;
    else if (/^\s*\|.*\|\s*$/.test(line)) block("table").append(row(start, line));
    else blocks.push(paragraph(start, line));
  }
  return blocks;
}

const prose = (key, text) => filled(excerpt("div", key, text, (from, to) => markdown(text, from, to)), { class: "text prose" }, []);
