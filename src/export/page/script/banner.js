
// The banner above the panes: a lesson's note and its question, or else predict mode.

const notes = () => state.fn.lesson?.notes ?? [];
const isAtNote = (index) => branchIndex() === 0 && notes()[index]?.frame === state.frame;

// The note on the place where the reader stands, or else the one that they have got to.
const noteIndex = () => [state.note, ...notes().keys()].find(isAtNote) ?? state.note;

function showNote(index) {
  const note = notes()[index];
  if (!note) return;
  Object.assign(state, { note: index, quiz: null });
  openBranch(0, 0);
  go(note.frame);
  if (note.pane) showPane(note.pane);
}

// A lesson's answers, in the form of the file that `passwalk grade` reads. The browser keeps them
// for the next visit, unless it has been told to keep nothing.
const answers = {
  given: [],
  lesson: walk.functions.find((it) => it.lesson)?.lesson,
  storageKey: () => `passwalk ${location.pathname} ${answers.lesson.title}`,
  to: (question) => answers.given.find((it) => it.question === question.number && it.ask === question.ask)?.answer,
  questions: () => answers.lesson.notes.flatMap((it) => it.question ?? []),
  file() {
    const given = answers.questions().map((it) => ({ question: it.number, ask: it.ask, answer: answers.to(it) }));
    return `${JSON.stringify({ lesson: answers.lesson.title, answers: given.filter((it) => it.answer) }, null, 2)}\n`;
  },
  recall() {
    try {
      answers.given = JSON.parse(localStorage.getItem(answers.storageKey())) ?? [];
    } catch {
      answers.given = [];
    }
  },
  keep(given) {
    answers.given = given;
    try {
      localStorage.setItem(answers.storageKey(), JSON.stringify(given));
    } catch {
      say("this browser keeps nothing, so save your answers before you leave the page");
    }
  },
  save() {
    const href = `data:application/octet-stream,${encodeURIComponent(answers.file())}`;
    Object.assign(element("a", ""), { href, download: answers.lesson.answers_file }).click();
  },
};

// The same test as `Question::accepts`.
function accepts(question, answer) {
  const words = (it) => {
    const all = it.toLowerCase().split(/[\s{},]/).map((it) => it.replace(/^[%$]+/, "")).filter((it) => it);
    return (question.kind === "set" ? [...new Set(all)].sort() : all).join(" ");
  };
  return question.right.some((it) => words(it) === words(answer));
}

// Homework comes without its answers, and can be changed until it is handed in.
const takesAnswer = (question) => !question.right || answers.to(question) === undefined;

// The question at which the reader stands, if they can answer it.
function openQuestion() {
  const question = isAtNote(noteIndex()) && !state.quiz && notes()[noteIndex()].question;
  return question && takesAnswer(question) ? question : undefined;
}

const hidesFuture = () => Boolean(state.quiz || openQuestion());

function pickFor(question) {
  const row = rows()[state.row];
  return row.isGone ? undefined : question.picks.find(([key]) => key === row.key)?.[1];
}

function give(question, answer) {
  if (!answer) return say(question.picks.length ? "select a line that is still there" : "type an answer first");
  const others = answers.given.filter((it) => it.question !== question.number);
  answers.keep([...others, { question: question.number, ask: question.ask, answer }]);
}

const button = (words, act, className = "") => clickable(element("button", className, words), act);

function questionParts(question) {
  const [answer, parts] = [answers.to(question), []];
  if (answer !== undefined) {
    const status = !question.right ? ["Accent", "Your answer: ", answer]
      : accepts(question, answer) ? ["Good", "✓ Right: ", answer]
      : ["Bad", "✗ No: ", `the pass has ${question.right[0]}, and you said ${answer}`];
    parts.push(element("p", "status", element("span", status[0], status[1]), status[2]));
  }
  if (!openQuestion()) return parts;
  const hints = { set: "names, or {} for none", value: "your answer", block: "click the block", line: "click the line" };
  const field = Object.assign(element("input", ""), { id: "answer", placeholder: hints[question.kind], autocomplete: "off" });
  const label = Object.assign(element("label", "Accent", `Question ${question.number}.`), { htmlFor: "answer" });
  const isPicked = question.picks.length > 0;
  const entry = isPicked ? [dim(`Select the ${question.kind}:`), element("span", "Key", pickFor(question) ?? "")] : [field];
  const form = element("form", "", label, ...entry, element("button", "main", "Answer"));
  form.onsubmit = (event) => {
    event.preventDefault();
    perform(() => give(question, isPicked ? pickFor(question) : field.value.trim()));
  };
  return [...parts, form];
}

function lessonBanner() {
  const index = noteIndex();
  const note = notes()[index];
  const turn = (words, target, className) =>
    Object.assign(button(words, () => showNote(target), className), { disabled: !notes()[target] });
  const forget = () => confirm("Forget your answers to this lesson?") && answers.keep([]);
  const keeping = answers.given.length ? [button("Save answers", answers.save), button("Forget them", forget)] : [];
  const bar = element("div", "", element("strong", "Accent", state.fn.lesson.title), ...keeping,
    element("span", "Dim count", `${index + 1}/${notes().length}`), turn("Back", state.note - 1), turn("Next", state.note + 1, "main"));
  const lacking = note.commands.filter((it) => !COMMANDS[it] && it !== "pane").map((it) => keysOf(it)[0] ?? it);
  const remark = lacking.length ? [element("p", "Dim", `Only in the terminal: ${lacking.join("  ")}`)] : [];
  const words = element("p", classes({ text: !note.question, note: true, Dim: !isAtNote(index) }), ...text(note.text));
  return [bar, words, ...remark, ...(note.question ? questionParts(note.question) : [])];
}

function toggleQuiz() {
  state.quiz = state.quiz ? null : { right: 0, asked: 0 };
  select(rows().findLastIndex((it, index) => index <= state.row && !it.isGone));
}

// Takes the selection as the guess, and then takes the step.
function guess() {
  const [picked, next] = [rows()[state.row], state.branch.steps[here().steps + 1]];
  if (picked.isGone) return say("that line is gone already; pick one that is still there");
  if (next === undefined) return say("there is no next step");
  go(next);
  const [headlines, usual, others] = list(here().prediction);
  const [, outcome, remark] = records(others).find(([key]) => key === picked.key) ?? [0, usual, 0];
  // The last headline is that of a wrong guess.
  state.quiz.right += outcome < list(headlines).length - 1;
  state.quiz.asked += 1;
  state.quiz.answer = { branch: state.branch, steps: here().steps, texts: [list(headlines)[outcome], remark] };
}

function quizBanner() {
  const [{ right, asked, answer }, next] = [state.quiz, state.branch.steps[here().steps + 1]];
  const bar = element("div", "", element("strong", "Accent", "Predict"), dim(`${right} of ${asked} right`),
    button("Stop", toggleQuiz), button("Guess", guess, "main"));
  const isFresh = answer?.branch === state.branch && answer.steps === here().steps;
  const limit = state.fn.is_inspected ? "" : " Of a function this large, the page knows only the pass's own order.";
  const question = next === undefined ? "That was the last step."
    : `What will ${state.branch.runs[frameAt(next).run]} change next? Select its line or block, then press Enter.${limit}`;
  const status = element("div", "status", ...(isFresh ? answer.texts.flatMap(text) : []));
  return [bar, element("p", "text", status, element("span", "Title", question))];
}

function showBanner() {
  // Stepping onto the next note reads it. Stepping past one does not.
  if (state.fn.lesson && noteIndex() === state.note + 1) state.note += 1;
  const parts = state.quiz ? quizBanner() : state.fn.lesson ? lessonBanner() : [];
  const typed = byId("answer") && byId("banner").dataset.note === String(noteIndex()) ? byId("answer").value : "";
  byId("banner").replaceChildren(...parts);
  byId("banner").hidden = parts.length === 0;
  // What the reader has half typed outlives a look at the code.
  byId("banner").dataset.note = noteIndex();
  if (byId("answer")) byId("answer").value = typed;
}
