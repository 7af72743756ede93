"use strict";
// The data, and where the reader stands in it. The Rust files in the folder above give its shape.

const byId = (id) => document.getElementById(id);
const walk = JSON.parse(byId("walk").textContent);

const state = {
  fn: null, branch: null, frame: 0,
  // The selected row of the listing, and which of its values.
  row: 0, value: 0,
  // The note of the lesson that the reader has got to, and the score of predict mode.
  note: 0, quiz: null,
  shelf: null, pane: "diff", isPost: false, hasFrontiers: false, wantsTyping: false,
};

function list(id) {
  const [height, ...members] = state.fn.pool.lists[id];
  return height === 0 ? members : members.flatMap(list);
}

const records = (id) => list(id).map(list);

function word(id) {
  const [style, text] = state.fn.pool.words[id];
  return { style: state.fn.pool.styles[style], text };
}

function frameAt(index) {
  const [code, moves, run, selected, why, worklists, drawing, lit] = state.branch.frames[index];
  const [steps, isOnStep, verdict, listing, dominators, postDominators, witness, prediction, inspection] = list(code);
  return {
    moves, run, selected, why, worklists, drawing, lit,
    steps, isOnStep, verdict, listing, dominators, postDominators, witness, prediction, inspection,
  };
}

const here = () => frameAt(state.frame);
const lastStep = () => state.branch.steps.length - 1;

function rows() {
  return records(here().listing).map(([key, block, sign, lines, values, place, ran]) => {
    const status = word(sign).style;
    const [isChanged, isGone] = [status !== "Same", ["Removed", "MovedAway"].includes(status)];
    return { key, block, status, isChanged, isGone, lines, values, place, ran };
  });
}

// What the running pass knows, by the key of the line that it stands beside.
function facts() {
  const { run } = here();
  const stated = state.branch.facts.filter(([frame]) => frame <= state.frame && state.branch.frames[frame][2] === run);
  return new Map(stated.map(([, key, text]) => [key, text]));
}

function go(frame) {
  if (frame === undefined || frame < 0 || frame >= state.branch.frames.length) return;
  Object.assign(state, { frame, row: frameAt(frame).selected, value: 0 });
}

// The nearest row that way from the selection which passes `test`. Quiet IR has rows that do not show.
function selectNext(way, test = () => true) {
  const isWanted = (row, index) => Math.sign(index - state.row) === way && row.lines && test(row);
  select(way > 0 ? rows().findIndex(isWanted) : rows().findLastIndex(isWanted));
}

function select(row) {
  if (row >= 0 && row < rows().length) Object.assign(state, { row, value: 0 });
}

// A line that has moved is selected at its new place.
const selectKey = (key) => select(rows().findIndex((it) => it.key === key && it.status !== "MovedAway"));

function openBranch(index, step) {
  state.branch = state.fn.branches.at(index % state.fn.branches.length);
  go(state.branch.steps[Math.min(step, lastStep())]);
}

function openFunction(index) {
  state.fn = walk.functions[index];
  openBranch(...state.fn.place);
}

const branchIndex = () => state.fn.branches.indexOf(state.branch);

// The part of an address that leads to a frame, such as `#step=3&move=41`.
function linkTo(frame, note) {
  const [{ steps, moves }, parts] = [frameAt(frame), new URLSearchParams()];
  if (walk.functions.length > 1) parts.set("function", state.fn.name);
  if (branchIndex() > 0) parts.set("branch", branchIndex() + 1);
  parts.set("step", steps);
  if (state.branch.steps[steps] !== frame) parts.set("move", moves);
  if (note !== undefined) parts.set("note", note + 1);
  return `#${parts}`;
}

function followLink(hash) {
  const parts = new URLSearchParams(hash.slice(1));
  const number = (name) => (/^\d{1,9}$/.test(parts.get(name)) ? Number(parts.get(name)) : undefined);
  // Instances of one generic function have the same name.
  const named = [state.fn, ...walk.functions].find((it) => it?.name === parts.get("function"));
  openFunction(named ? walk.functions.indexOf(named) : walk.shown);
  if (state.fn.lesson?.notes[number("note") - 1]) return showNote(number("note") - 1);
  if (number("step") === undefined) return;
  openBranch((number("branch") ?? 1) - 1, number("step"));
  const isMeant = ({ steps, moves }) => steps === number("step") && moves === number("move");
  if (parts.has("move")) go(state.branch.frames.findIndex((_, index) => isMeant(frameAt(index))));
}
