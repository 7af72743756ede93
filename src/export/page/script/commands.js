
// The commands, under the debugger's names for them. Their keys come from the debugger's table.

const say = (words) => void (byId("message").textContent = words);
const keysOf = (name) => walk.keys.find((it) => it[0] === name)?.[1] ?? [];
const goAhead = (frames) => go(frames.find((it) => it > state.frame));
const goBack = (frames) => go(frames.findLast((it) => it < state.frame));

function move(way) {
  if (state.fn.has_moves) go(state.frame + way);
  else say("this function has too many moves for the page; export it alone, or with fewer passes");
}

function turnNote(way) {
  if (state.fn.lesson) return notes()[state.note + way] ? showNote(state.note + way) : way > 0 && say("the lesson ends here");
  (way > 0 ? goAhead : goBack)(state.branch.bookmarks);
}

function turnValue(way) {
  const count = list(rows()[state.row].values).length;
  state.value = count ? (state.value + count + way) % count : 0;
}

function enter() {
  const question = openQuestion();
  if (state.quiz) return guess();
  if (question) return question.picks.length ? give(question, pickFor(question)) : (state.wantsTyping = true);
  const [definition] = webOf(here(), rows()).find(([, access]) => access === "Def") ?? [];
  if (definition) selectKey(definition.key);
}

function goToBadStep() {
  if (!state.branch.first_bad) return say("no step of this function is known to be bad");
  go(state.branch.steps[state.branch.first_bad[0]]);
  showPane("witness");
}

const unzoom = () => document.querySelector(".zoomed")?.classList.remove("zoomed");

// Each has what it does, and its word in the footer if it has a place there.
const COMMANDS = {
  step: [() => go(state.branch.steps[here().steps + 1]), "step"],
  back: [() => go(state.branch.steps[here().steps - here().isOnStep]), "back"],
  move: [() => move(1), "move"],
  "move-back": [() => move(-1), "move back"],
  pass: [() => goAhead(state.branch.pass_ends), "pass"],
  "pass-back": [() => goBack([0, ...state.branch.pass_ends])],
  start: [() => go(0), "start"],
  end: [() => go(state.branch.steps.at(-1)), "end"],
  continue: [() => go(state.branch.steps.at(-1))],
  "continue-back": [() => go(0)],
  "first-bad": [goToBadStep, "bad step"],
  predict: [toggleQuiz, "predict"],
  "next-note": [() => turnNote(1)],
  "last-note": [() => turnNote(-1)],
  branch: [() => openBranch(branchIndex() + 1, here().steps)],
  "branch-back": [() => openBranch(branchIndex() - 1, here().steps)],
  down: [() => selectNext(1)],
  up: [() => selectNext(-1)],
  value: [() => turnValue(1)],
  "value-back": [() => turnValue(-1)],
  definition: [enter],
  change: [() => selectNext(1, (it) => it.isChanged)],
  "change-back": [() => selectNext(-1, (it) => it.isChanged)],
  "post-dominators": [() => (state.isPost = !state.isPost)],
  frontiers: [() => (state.fn.is_inspected ? (state.hasFrontiers = !state.hasFrontiers) : say("the page has no frontiers of a function this large"))],
  zoom: [() => (document.querySelector(".zoomed") ? unzoom() : byId(`${state.pane}-pane`)?.classList.add("zoomed")), "zoom"],
  cancel: [unzoom],
  function: [() => byId("function").focus()],
  help: [() => say(Object.keys(COMMANDS).map((it) => `${keysOf(it)[0]} ${it}`).join(" · ")), "keys"],
  ...Object.fromEntries(["steps", "diff", "why", "cfg", "dominators", ...Object.keys(SHELF)].map((it) => [it, [() => showPane(it)]])),
};

function perform(act) {
  say("");
  act();
  showBanner();
  showPanes();
  if (state.wantsTyping) byId("answer").focus();
  state.wantsTyping = false;
  history.replaceState(null, "", linkTo(state.frame, isAtNote(noteIndex()) ? noteIndex() : undefined));
}

const KEY_NAMES = { " ": "Space", ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc" };

function press(event) {
  const [key, target] = [KEY_NAMES[event.key] ?? event.key, event.target];
  if (key === "Esc") target.blur?.();
  // Fields keep their keys, and so do a button and a link that the keyboard has led to.
  const isTaken = target.matches?.("input, select") || target.matches?.(":is(button, a):focus-visible") && ["Enter", "Space"].includes(key);
  if (isTaken || event.ctrlKey || event.metaKey || event.altKey) return;
  const [name] = walk.keys.find(([, keys]) => keys.includes(key)) ?? [];
  if (COMMANDS[name]) {
    event.preventDefault();
    perform(COMMANDS[name][0]);
  } else if (name && key.length === 1) {
    say(`${key} (${name}) works only in the terminal`);
  }
}

function start() {
  walk.functions.forEach((it) => byId("function").append(new Option(it.name)));
  const onPick = (open) => ({ target }) => {
    perform(() => open(target.selectedIndex));
    target.blur();
  };
  byId("function").onchange = onPick(openFunction);
  byId("branch").onchange = onPick((index) => openBranch(index, here().steps));
  for (const [name, [act, words]] of Object.entries(COMMANDS).filter(([, it]) => it[1])) {
    byId("keys").append(clickable(element("button", "", element("span", "Key", keysOf(name)[0]), ` ${words}`), act));
  }
  byId("links").append(...walk.links.map(([words, href]) => Object.assign(element("a", "", words), { href })));
  document.querySelectorAll("section").forEach((it) => (it.onfocus = () => (state.pane = it.id.replace("-pane", ""))));
  // A button that kept the focus after a click would take the next Space for itself.
  document.onmousedown = (event) => void (event.target.closest("button") && event.preventDefault());
  document.onkeydown = press;
  window.onhashchange = () => perform(() => followLink(location.hash));
  if (answers.lesson) answers.recall();
  perform(() => {
    followLink(location.hash);
    if (!location.hash && state.frame === 0) showNote(0);
  });
}

document.title = `${answers.lesson?.title ?? walk.file} · passwalk`;
byId("file").textContent = walk.file;
if (walk.functions.length > 0) start();
else byId("why").textContent = "The file defines no function.";
