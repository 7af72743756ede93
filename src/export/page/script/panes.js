
// The panes that are lists. Each function gives the children of its pane.

// A longer listing is cut down to the surroundings of the selection.
const MOST_ROWS = 600;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

const dim = (words) => element("span", "Dim", words);

// Makes a click on `made` do something, and shows what comes of it.
function clickable(made, act) {
  made.onclick = (event) => {
    event.preventDefault();
    perform(act);
  };
  return made;
}

// Each word that spells `name` is marked.
function spans(words, name) {
  return words.map(word).flatMap(({ style, text }) => {
    if (text.trimEnd() !== name) return [element("span", style, text)];
    return [element("span", `${style} Related`, name), text.slice(name.length)];
  });
}

const text = (id) => spans(list(id));
const lines = (id) => list(id).map((it) => element("div", "line", ...text(it)));

function selectedValue(listing) {
  const id = list(listing[state.row].values)[state.value];
  return id === undefined ? undefined : word(id);
}

function diffPane(frame, listing) {
  const [known, name] = [facts(), selectedValue(listing)?.text];
  const start = Math.max(0, Math.min(state.row - MOST_ROWS / 2, listing.length - MOST_ROWS));
  const end = Math.min(start + MOST_ROWS, listing.length);
  const shown = listing.slice(start, end).map((row, offset) => {
    if (!row.lines) return "";
    const code = records(row.lines).map(([sign, ...words]) => {
      const { style, text } = word(sign);
      return element("div", `line ${style}`, element("span", style, `${text} `), ...spans(words, name));
    });
    const made = element("div", `row ${row.status}`, element("div", "", ...code));
    const fact = frame.witness ? row.ran : known.get(row.key);
    if (fact) made.append(element("span", "fact", dim("▸ "), ...text(fact)));
    made.classList.toggle("current", start + offset === state.row);
    return clickable(made, () => select(start + offset));
  });
  const fold = (count, row) => (count > 0 ? [clickable(element("div", "row Dim", `  ⋯ ${count} more`), () => select(row))] : []);
  return [...fold(start, start - 1), ...shown, ...fold(listing.length - end, end)];
}

function stepsPane(frame) {
  const { outline, bookmarks } = state.branch;
  const latest = outline.findLastIndex(([, target]) => target !== null && frameAt(target).steps <= frame.steps &&
    (target <= state.frame || frame.isOnStep && target === state.branch.steps[frame.steps]));
  const start = Math.max(0, latest - MOST_ROWS / 2);
  const shown = outline.slice(start, start + MOST_ROWS).map(([words, target, step], offset) => {
    const isAhead = step?.[0] > frame.steps;
    const made = element("a", isAhead ? "row ahead" : "row");
    made.classList.toggle("current", start + offset === latest);
    if (isAhead && hidesFuture()) {
      made.append(element("span", "", text(words)[0], "?"));
    } else {
      const mark = [bookmarks.includes(target) ? "★ " : "", ...text(step?.[1] ?? 0)];
      made.append(element("span", "", ...text(words)), element("span", "", ...mark));
    }
    if (target !== null) made.href = linkTo(target);
    return made;
  });
  const fold = (rest, nearest) => (rest.length > 0 ? [clickable(element("div", "row Dim", `⋯ ${rest.length} more`), () => go(nearest(rest)?.[1]))] : []);
  const leads = (row) => row[1] !== null;
  return [
    ...fold(outline.slice(0, start), (rest) => rest.findLast(leads)),
    ...shown,
    ...fold(outline.slice(start + MOST_ROWS), (rest) => rest.find(leads)),
  ];
}

const dominatorRows = (frame) => records(state.isPost ? frame.postDominators : frame.dominators);
const blockNames = (frame) => new Map(dominatorRows(frame).map(([key, name]) => [key, word(name).text]));

function dominatorsPane(frame, listing) {
  const [blocks, names, selected] = [dominatorRows(frame), blockNames(frame), listing[state.row].block];
  const parents = new Map(blocks.map(([key, , parent]) => [key, parent === key ? 0 : parent]));
  const lastChildren = new Map([...parents].map(([key, parent]) => [parent, key]));
  const chain = (key) => {
    const found = [];
    for (; key; key = parents.get(key)) found.push(key);
    return found;
  };
  const above = new Set(chain(selected));
  const start = Math.max(0, blocks.findIndex(([key]) => key === selected) - MOST_ROWS / 2);
  return blocks.slice(start, start + MOST_ROWS).map(([key, , parent, frontier]) => {
    const guide = (it) => {
      const isLast = lastChildren.get(parents.get(it)) === it;
      return it === key ? (isLast ? "└ " : "├ ") : isLast ? "  " : "│ ";
    };
    const set = state.hasFrontiers ? ` {${list(frontier).map((it) => names.get(it)).join(", ")}}` : "";
    const guides = dim(chain(key).slice(0, -1).reverse().map(guide).join(""));
    const name = element("span", above.has(key) ? "Accent" : "", names.get(key));
    const made = element("div", key === selected ? "row current" : "row",
      element("div", "line", guides, name, dim(parent === key ? "  unreachable" : set)));
    return clickable(made, () => selectKey(key));
  });
}

// What the page has worked out about the selected row and value, if the function is small enough.
function inspected(frame) {
  const [bale, values] = list(list(frame.inspection)[state.row] ?? 0);
  const [bits, web] = list(list(values ?? 0)[state.value] ?? 0);
  return { bale, bits, web };
}

// The rows that define and use the selected value, each with `Def` or `Use`.
function webOf(frame, listing) {
  const [name, { web }] = [selectedValue(listing)?.text, inspected(frame)];
  const absent = listing[state.row].isGone ? ["Added", "MovedHere"] : ["Removed", "MovedAway"];
  const present = listing.filter((it) => !absent.includes(it.status));
  if (web) return records(web).map(([key, isDef]) => [present.find((it) => it.key === key), isDef ? "Def" : "Use"]);
  const all = present.flatMap((row) => list(row.values).map(word).filter((it) => it.text === name).map((it) => [row, it.style]));
  return ["Def", "Use"].flatMap((access) => all.filter((it) => it[1] === access));
}

function defUsePane(frame, listing) {
  const [name, names] = [selectedValue(listing)?.text, blockNames(frame)];
  if (name === undefined) return [dim("The selected line writes and reads no value.")];
  const values = list(listing[state.row].values).slice(0, 12).map((id, index) =>
    clickable(element("button", index === state.value ? "Accent" : "", word(id).text), () => (state.value = index)));
  const isRough = name.startsWith("$") && !state.fn.is_inspected;
  const heading = element("div", "line", ...values.flatMap((it) => [it, "  "]), dim(isRough ? "every mention of the register" : ""));
  const web = webOf(frame, listing).filter(([row]) => row).slice(0, MOST_ROWS);
  const width = Math.max(...web.map(([row]) => names.get(row.block)?.length ?? 0));
  return [heading, ...web.map(([row, access]) => {
    const place = element("span", "Label", (names.get(row.block) ?? "").padEnd(width));
    const code = row.key ? [place, ...spans(records(row.lines)[0].slice(1), name)] : ["an input of the function"];
    const line = element("div", "line", element("span", access === "Def" ? "Accent" : "Dim", `${access.toLowerCase()} `), ...code);
    return clickable(element("div", "row", line), () => selectKey(row.key));
  })];
}

function witnessPane(frame) {
  const [inputs, first, moments] = list(frame.witness);
  const heads = element("tr", "", ...["", "before", "after"].map((it) => element("th", "", it)));
  const table = records(moments).map(([key, label, ...values], index) => {
    const cells = [text(label), ...values.map((it) => spans([it]))].map((it) => element("td", "", ...it));
    return clickable(element("tr", index === first ? "first current" : "", ...cells), () => selectKey(key));
  });
  return [element("div", "", element("span", "Title", "inputs: "), ...text(inputs)), element("table", "", heads, ...table)];
}

function sourcePane(frame, listing) {
  const located = listing.map((row, index) => [index, ...list(row.place)]).filter(([, file]) => state.fn.sources[file]?.lines.length);
  if (located.length === 0) return [dim("No instruction here has a known line.")];
  const [nearest, file, line] = located.reduce((a, b) => (Math.abs(b[0] - state.row) < Math.abs(a[0] - state.row) ? b : a));
  const byLine = Map.groupBy(located.filter((it) => it[1] === file), (it) => it[2]);
  const { name, lines } = state.fn.sources[file];
  const start = Math.max(0, lines.findIndex(([number]) => number === line) - MOST_ROWS / 2);
  return [dim(name), ...lines.slice(start, start + MOST_ROWS).map(([number, words]) => {
    const own = (byLine.get(number) ?? []).map(([index]) => index);
    const changed = own.find((it) => listing[it].isChanged);
    const made = element("div", "row", element("div", "line", dim(String(number).padStart(String(lines.at(-1)[0]).length)),
      element("span", "Changed", changed === undefined ? "  " : "* "), element("span", own.length ? "" : "Dim", words)));
    if (number === line) made.classList.add(nearest === state.row ? "current" : "nearest");
    return clickable(made, () => select(changed ?? own[0]));
  })];
}

// The panes that take turns in one place: a title, whether it has anything to show, and its children.
const SHELF = {
  witness: ["Witness", (frame) => frame.witness, witnessPane],
  source: ["Source", () => state.fn.sources.some((it) => it.lines.length), sourcePane],
  worklist: ["Worklist", (frame) => frame.worklists, (frame) => lines(frame.worklists)],
  "def-use": ["Def-use", () => true, defUsePane],
  bits: ["Bits", (frame) => inspected(frame).bits, (frame) => lines(inspected(frame).bits)],
  bale: ["Bale", (frame) => inspected(frame).bale, (frame) => lines(inspected(frame).bale)],
};

function showPane(name) {
  if (Object.hasOwn(SHELF, name)) state.shelf = name;
  state.pane = Object.hasOwn(SHELF, name) ? "shelf" : name;
}

// Puts `children` in a pane, and scrolls only that, and only if need be, to the one that matters.
function fill(id, children, wanted = ".current, .nearest") {
  const pane = byId(id);
  pane.replaceChildren(...children);
  const [inner, outer] = [pane.querySelector(wanted)?.getBoundingClientRect(), pane.getBoundingClientRect()];
  if (!inner) return;
  if (inner.top < outer.top || inner.bottom > outer.bottom) {
    pane.scrollTop += inner.top - outer.top - Math.max(0, outer.height - inner.height) / 2;
  }
  if (inner.left < outer.left || inner.right > outer.right) {
    pane.scrollLeft += inner.left - outer.left - Math.max(0, outer.width - inner.width) / 2;
  }
}

function showHeader(frame) {
  const total = (number) => (hidesFuture() ? "?" : number);
  const isThinking = !frame.isOnStep && state.frame > 0;
  const move = isThinking ? `move ${frame.moves}/${total(state.branch.frames.at(-1)[1])}  ` : "";
  byId("position").textContent = `${move}step ${frame.steps}/${total(lastStep())}`;
  byId("passes").textContent = state.branch.runs[frame.run] ?? walk.passes;
  const [bad, warning] = state.branch.first_bad ?? [0, 0];
  const isSecret = hidesFuture() && bad > frame.steps;
  byId("verdict").replaceChildren(...text(frame.verdict || isSecret ? frame.verdict : warning));
  byId("function").selectedIndex = walk.functions.indexOf(state.fn);
  byId("branch").replaceChildren(...state.fn.branches.map((it) => new Option(it.title)));
  byId("branch").selectedIndex = branchIndex();
  byId("branch").hidden = state.fn.branches.length === 1;
}

function showPanes() {
  const [frame, listing] = [here(), rows()];
  showHeader(frame);
  fill("steps", stepsPane(frame));
  fill("diff", diffPane(frame, listing));
  fill("why", lines(frame.why), frame.isOnStep ? ".line" : ".line:last-child");
  fill("cfg", graphPane(frame, listing), ".selected");
  fill("dominators", dominatorsPane(frame, listing));
  byId("dominators-title").textContent = (state.isPost ? "Post-dominators" : "Dominators") + (state.hasFrontiers ? " {frontier}" : "");
  const apt = Object.keys(SHELF).filter((name) => SHELF[name][1](frame));
  const shelved = apt.includes(state.shelf) ? state.shelf : apt[0];
  const tab = (name) => clickable(element("button", name === shelved ? "current" : "", SHELF[name][0]), () => showPane(name));
  byId("tabs").replaceChildren(...apt.map(tab));
  fill("shelf", SHELF[shelved][2](frame, listing));
  document.querySelectorAll("section").forEach((it) => it.classList.toggle("noted", it.id === `${state.pane}-pane`));
}
