
// The control-flow graph. It is laid out in the terminal's cells, which have this size in pixels.
const CELL = [9, 15];

function figure(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, value));
  made.append(...children);
  return made;
}

const middle = (x, y) => [(x + 0.5) * CELL[0], (y + 0.5) * CELL[1]];
const classes = (flags) => Object.keys(flags).filter((it) => flags[it]).join(" ");

function graphPane(frame, listing) {
  if (!frame.drawing) return [];
  const [columns, height, isPartial, boxes, edges] = list(frame.drawing);
  const lit = new Set(records(frame.lit).map(String));
  const touched = new Set(listing.filter((it) => it.isChanged).map((it) => it.block));
  const [paths, labels] = [[], []];
  for (const [from, to, isBack, label, points] of records(edges)) {
    const corners = list(points).flatMap((x, at, all) => (at % 2 ? [] : [middle(x, all[at + 1])]));
    // A back edge ends in the cell beside its target's corner, and looks better on its side.
    if (isBack) {
      corners.at(-1)[0] -= CELL[0];
      corners.slice(-2).forEach((corner) => (corner[1] += CELL[1] / 2));
    }
    const [tip, isLit] = [isBack ? "m6,-4l-6,4l6,4" : "m-4,-6l4,6l4,-6", lit.has(`${from},${to}`)];
    const path = figure("path", { d: `M${corners.join("L")}${tip}`, class: classes({ back: isBack, lit: isLit }) });
    // Edges with one target share their last stretch, so a lit one has to lie on top.
    if (isLit) paths.push(path);
    else paths.unshift(path);
    labels.push(figure("text", { x: corners[0][0] + 3, y: corners[0][1] + 7, class: "label" }, word(label).text));
  }
  const blocks = records(boxes).map(([key, name, area]) => {
    const [left, top, across, down] = list(area);
    const [[x, y], width, height] = [middle(left, top), (across - 1) * CELL[0], (down - 1) * CELL[1]];
    const flags = { touched: touched.has(key), lit: lit.has(`${key}`), selected: key === listing[state.row].block };
    const box = figure("g", { class: classes(flags) },
      figure("rect", { x, y, width, height, rx: 4 }),
      figure("text", { x: x + width / 2, y: y + height / 2 }, word(name).text));
    return clickable(box, () => selectKey(key));
  });
  byId("cfg-title").textContent = isPartial ? "CFG, near the change" : "CFG";
  return [figure("svg", { width: (columns + 2) * CELL[0], height: height * CELL[1] }, ...paths, ...labels, ...blocks)];
}
