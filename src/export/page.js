"use strict";
// The shape of the data is that of the structs in page.rs.
const byId = (id) => document.getElementById(id);
const walk = JSON.parse(byId("walk").textContent);
const CELL = [9, 16];
// A longer listing is cut down to the surroundings of the change.
const MOST_LINES = 600;

let fn, branch, step;
const frames = () => fn.branches[branch].frames;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function figure(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, value));
  made.append(...children);
  return made;
}

function line(id, tag = "div") {
  const [className, ...pieces] = fn.lines[id];
  const made = element(tag, className);
  for (let at = 0; at < pieces.length; at += 2) made.append(element("span", pieces[at], pieces[at + 1]));
  return made;
}

function showListing() {
  let ids = [];
  for (const frame of frames().slice(0, step + 1)) {
    for (const [at, gone, come] of frame.splices) {
      if (come.length > 1000) ids = ids.slice(0, at).concat(come, ids.slice(at + gone));
      else ids.splice(at, gone, ...come);
    }
  }
  const isChanged = (id) => fn.lines[id][0] !== "";
  const first = Math.max(0, ids.findIndex(isChanged));
  const [start, rows] = [ids.length > MOST_LINES ? first - MOST_LINES / 2 : 0, []];
  let folded = 0;
  const endFold = () => {
    if (folded > 0) rows.push(element("div", "Dim", `  ⋯ ${folded} unchanged`));
    folded = 0;
  };
  ids.forEach((id, at) => {
    if (!isChanged(id) && (at < start || at >= start + MOST_LINES)) return void folded++;
    endFold();
    rows.push(line(id));
  });
  endFold();
  byId("diff").replaceChildren(...rows);
  rows.find((row) => !["", "Dim"].includes(row.className))?.scrollIntoView({ block: "center" });
}

function showGraph({ drawing, touched }) {
  if (drawing === null) return byId("cfg").replaceChildren();
  const { size, is_partial, boxes, edges } = fn.drawings[drawing];
  const middle = (x, y) => [(x + 0.5) * CELL[0], (y + 0.5) * CELL[1]];
  const svg = figure("svg", { width: (size[0] + 1) * CELL[0], height: size[1] * CELL[1] });
  for (const [points, isBack] of edges) {
    const corners = points.map(([x, y]) => middle(x, y));
    const tip = isBack ? "m6,-4l-6,4l6,4" : "m-4,-6l4,6l4,-6";
    svg.append(figure("path", { d: `M${corners.join("L")}${tip}`, class: isBack ? "back" : "" }));
  }
  for (const [block, name, [left, top, columns, rows]] of boxes) {
    const [[x, y], width, height] = [middle(left, top), (columns - 1) * CELL[0], (rows - 1) * CELL[1]];
    svg.append(figure("g", { class: touched.includes(block) ? "touched" : "" },
      figure("rect", { x, y, width, height, rx: 4 }),
      figure("text", { x: x + width / 2, y: y + height / 2 }, name)));
  }
  byId("cfg").replaceChildren(svg);
  byId("cfg-title").textContent = is_partial ? "CFG, near the change" : "CFG";
  svg.querySelector(".touched")?.scrollIntoView({ block: "center", inline: "center" });
}

function go(number) {
  step = Math.max(0, Math.min(number, frames().length - 1));
  const frame = frames()[step];
  byId("position").textContent = `step ${step}/${frames().length - 1}`;
  byId("passes").textContent = frame.pass || walk.passes;
  byId("verdict").replaceChildren(line(frame.verdict, "span"));
  byId("why").replaceChildren(...frame.why.map((id) => line(id)));
  byId("steps").querySelector(".current")?.classList.remove("current");
  byId("steps").children[step].classList.add("current");
  byId("steps").children[step].scrollIntoView({ block: "nearest" });
  showListing();
  showGraph(frame);
}

function openBranch(index, number) {
  byId("branch").selectedIndex = branch = (index + fn.branches.length) % fn.branches.length;
  byId("steps").replaceChildren();
  frames().forEach((frame, at) => {
    const name = element("span", "", `${at} ${frame.rule}${frame.is_bookmarked ? " ★" : ""}`);
    byId("steps").appendChild(element("div", "", name, line(frame.mark, "span"))).onclick = () => go(at);
  });
  go(number);
}

function openFunction(index) {
  fn = walk.functions[byId("function").selectedIndex = index];
  byId("branch").replaceChildren(...fn.branches.map((it) => new Option(it.title)));
  byId("branch").hidden = fn.branches.length === 1;
  openBranch(...fn.place);
}

const endsPass = (frame, at) => frame.run !== frames()[at + 1]?.run;
const ahead = (test) => frames().findIndex((frame, at) => at > step && test(frame, at));
const behind = (test) => frames().findLastIndex((frame, at) => at < step && test(frame, at));
const goIfAny = (number) => number >= 0 && go(number);

const COMMANDS = [
  [["s", "ArrowRight", "U"], "step", () => go(step + 1)],
  [["S", "ArrowLeft", "u"], "back", () => go(step - 1)],
  [["n"], "pass", () => goIfAny(ahead(endsPass))],
  [["N"], "pass back", () => goIfAny(behind(endsPass))],
  [["G", "c"], "end", () => go(Infinity)],
  [["g", "C"], "start", () => go(0)],
  [["v"], "bad step", () => goIfAny(fn.branches[branch].first_bad ?? -1)],
  [[" ", "}"], "note", () => goIfAny(ahead((it) => it.is_bookmarked))],
  [["Backspace", "{"], null, () => goIfAny(behind((it) => it.is_bookmarked))],
  [["b"], "branch", () => openBranch(branch + 1, step)],
  [["B"], null, () => openBranch(branch - 1, step)],
  [["F"], "function", () => byId("function").focus()],
  [["Escape"], null, () => document.activeElement.blur()],
];

document.title = `passwalk: ${walk.file}`;
byId("file").textContent = walk.file;
if (walk.functions.length === 0) {
  byId("why").textContent = "The file defines no function.";
} else {
  walk.functions.forEach((it) => byId("function").append(new Option(it.name)));
  byId("function").onchange = ({ target }) => openFunction(target.selectedIndex);
  byId("branch").onchange = ({ target }) => openBranch(target.selectedIndex, step);
  for (const [keys, word, act] of COMMANDS.filter((it) => it[1])) {
    byId("keys").appendChild(element("button", "", element("span", "Key", keys[0].replace(" ", "Space")), ` ${word}`)).onclick = act;
  }
  document.onkeydown = (event) => {
    const command = COMMANDS.find(([keys]) => keys.includes(event.key));
    if (!command || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    command[2]();
  };
  openFunction(walk.shown);
}
