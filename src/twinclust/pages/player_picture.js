// Draw one scene of a trace as SVG. There is a function in DRAW for each kind of mark in study/tracing/marks.py.
const film = JSON.parse(document.getElementById("film").textContent);
const PALETTE = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#7f6fd1", "#b8a63c", "#b04a7a", "#7f9933"];
const MARGIN = 22, STRIP_SHARE = 0.28;
const colour = (label) => (label >= 0 ? PALETTE[label % PALETTE.length] : "#a4a9ae");
const tag = (name, attributes) =>
  `<${name} ${Object.entries(attributes).map(([key, value]) => `${key}="${value}"`).join(" ")}/>`;
const circle = ([cx, cy], r, looks) => tag("circle", { cx, cy, r, ...looks });
const line = (points, looks) => tag("polyline", { points: points.join(" "), fill: "none", ...looks });
const diamond = ([x, y], r, fill) => tag("path", { d: `M${x - r} ${y}l${r} ${r} ${r} ${-r} ${-r} ${-r}z`, fill, class: "centre" });
const valueAt = (step, mark) => film.values[film.steps[step][4][mark]];

// Every value that a mark has had up to a step, without repeats.
function history(step, mark) {
  const numbers = film.steps.slice(0, step + 1).map((each) => each[4][mark]);
  return numbers.filter((number, at) => number !== numbers[at - 1]).map((number) => film.values[number]).filter(Boolean);
}

// Both axes have one scale, so that a circle is a circle. Bars and dendrograms get a strip underneath.
function layOut(width, height) {
  const hasStrip = film.marks.some(({ kind }) => ["bars", "merges", "splits"].includes(kind));
  const plane = height * (hasStrip ? 1 - STRIP_SHARE : 1);
  const [xs, ys] = [0, 1].map((axis) => film.points.map((point) => point[axis]));
  const span = (values) => Math.max(...values) - Math.min(...values);
  const middle = (values) => Math.min(...values) + span(values) / 2;
  const scale = 1 / (Math.max(span(xs) / (width - 2 * MARGIN), span(ys) / (plane - 2 * MARGIN)) || 1);
  const [x0, y0] = [middle(xs), middle(ys)];
  const at = ([x, y]) => [width / 2 + (x - x0) * scale, plane / 2 - (y - y0) * scale];
  const slot = (width - 2 * MARGIN) / film.points.length;
  const strip = (place, level) => [MARGIN + (place + 0.5) * slot, height - 8 - level * (height - plane - 12)];
  return { at, scale, slot, strip, rows: film.points.map(at) };
}

// The whole dendrogram, from the mark's last value. The larger part of each cluster keeps its colour.
function growTree(joins) {
  const top = film.points.map((_, row) => ({ rows: [row], height: 0 }));
  const nodes = joins.map(([a, b, height]) => {
    const parts = [top[a], top[b]].sort((one, other) => other.rows.length - one.rows.length);
    const node = { key: `${a} ${b}`, parts, height: height ?? 0, rows: parts.flatMap((part) => part.rows) };
    node.rows.forEach((row) => (top[row] = node));
    return node;
  });
  let labels = 0;
  for (const root of new Set(top)) root.label = labels++;
  for (const node of [...nodes].reverse()) [node.parts[0].label, node.parts[1].label] = [node.label, labels++];
  const order = [...new Set(top)].flatMap((root) => root.rows);
  const place = (node) => (node.place ??= node.parts ? (place(node.parts[0]) + place(node.parts[1])) / 2 : order.indexOf(node.rows[0]));
  return { nodes, place, tallest: Math.max(...nodes.map((node) => node.height)) || 1 };
}

function dendrogram(value, scene, mark, isSplitting) {
  const all = valueAt(film.steps.length - 1, mark) ?? [];
  const tree = growTree(isSplitting ? [...all].reverse() : all);
  const done = new Set(value.map(([a, b]) => `${a} ${b}`));
  scene.labels = film.points.map(() => -1);
  return tree.nodes.map((node) => {
    const isJoined = done.has(node.key) !== isSplitting;
    if (isJoined) node.rows.forEach((row) => (scene.labels[row] = node.label));
    if (!done.has(node.key)) return "";
    const [a, b] = node.parts;
    const corners = [[a, a], [a, node], [b, node], [b, b]];
    const points = corners.map(([x, y]) => scene.strip(tree.place(x), y.height / tree.tallest));
    return line(points, { stroke: colour(node.label), "stroke-width": 1.5 });
  });
}

// The largest size that a mark ever takes, so that its scale stays put.
const extremes = [];
function extremesOf(mark) {
  const all = () => history(film.steps.length - 1, mark).flat();
  return (extremes[mark] ??= all().reduce(([low, high], each) => [Math.min(low, each), Math.max(high, each)], [0, 0]));
}

// In drawing order. Those that set the rows' colours and sizes come before `dots`, which draws the rows.
const DRAW = {
  labels: (value, scene) => void (scene.labels = value),
  order: (value, scene) => void (scene.order = value),
  sizes(value, scene, mark) {
    scene.radii = value.map((size) => (size === null ? 4 : 2 + 9 * Math.sqrt(Math.max(size, 0) / (extremesOf(mark)[1] || 1))));
  },
  merges: (value, scene, mark) => dendrogram(value, scene, mark, false),
  splits: (value, scene, mark) => dendrogram(value, scene, mark, true),
  bars(value, scene, mark) {
    const [low, high] = extremesOf(mark), level = (size) => (size - low) / (high - low || 1);
    const label = (row) => scene.labels?.[row] ?? -1;
    const order = scene.order ?? value.map((_, row) => row).sort((a, b) => label(a) - label(b) || value[b] - value[a]);
    return order.map((row, place) => {
      const ends = [0, value[row] ?? 0].map((size) => scene.strip(place, level(size)));
      return line(ends, { stroke: colour(label(row)), "stroke-width": scene.slot * 0.8 });
    });
  },
  ellipses: (value, { at, scale }) =>
    value.flatMap(([x, y, xx, xy, yy], label) => {
      // The axes are the eigenvectors of the covariance.
      const mean = (xx + yy) / 2, gap = Math.hypot((xx - yy) / 2, xy), degrees = (Math.atan2(2 * xy, xx - yy) * 90) / Math.PI;
      const [rx, ry] = [mean + gap, mean - gap].map((variance) => scale * Math.sqrt(Math.max(variance, 0)));
      const looks = { transform: `translate(${at([x, y])}) rotate(${-degrees})`, fill: colour(label), "fill-opacity": 0.09, stroke: colour(label) };
      return [1, 2].map((deviations) => tag("ellipse", { rx: rx * deviations, ry: ry * deviations, ...looks }));
    }),
  edges: (value, { rows }) => value.map(([a, b]) => line([rows[a], rows[b]], { class: "faint" })),
  halos: (value, { rows }) => value.map((row) => circle(rows[row], 11, { class: "halo" })),
  dots: (_, { rows, labels, radii }) =>
    rows.map((point, row) => circle(point, radii?.[row] ?? 4.5, { fill: colour(labels?.[row] ?? -1), class: "dot" })),
  rings: (value, { rows }) => value.map((row) => circle(rows[row], 7, { class: "ink" })),
  centres(value, { at, scale, step, labels }, mark) {
    const { radius } = film.marks[mark], isFew = value.length <= PALETTE.length;
    const earlier = history(step, mark).filter((centres) => centres.length === value.length);
    return value.flatMap((centre, label) => [
      radius ? circle(at(centre), radius * scale, { class: "faint" }) : "",
      line(earlier.map((centres) => at(centres[label])), { class: isFew ? "ink" : "faint" }),
      diamond(at(centre), isFew ? 9 : 4, isFew && labels ? colour(label) : "#d55e00"),
    ]);
  },
  focus(value, { at, scale }, mark) {
    const { radius } = film.marks[mark];
    return [radius ? circle(at(value), radius * scale, { class: "reach" }) : "", circle(at(value), 10, { class: "ink", "stroke-width": 2.5 })];
  },
};

function drawScene(picture, step) {
  const scene = { ...layOut(picture.clientWidth, picture.clientHeight), step };
  const shapes = Object.entries(DRAW).map(([kind, draw]) => {
    if (kind === "dots") return draw(null, scene);
    return film.marks.map((each, mark) => (each.kind === kind && valueAt(step, mark) ? draw(valueAt(step, mark), scene, mark) : ""));
  });
  picture.innerHTML = shapes.flat(3).join("");
}

const bracket = line([[-7, 8], [-7, -5], [7, -5], [7, 8]], { stroke: colour(0), "stroke-width": 2 });
const KEYS = {
  labels: circle([-5, 0], 4.5, { fill: colour(0) }) + circle([5, 0], 4.5, { fill: colour(1) }),
  sizes: circle([-7, 0], 3, { fill: colour(-1) }) + circle([4, 0], 7, { fill: colour(-1) }),
  bars: [-6, 0, 6].map((x) => line([[x, 8], [x, x / 2 - 4]], { stroke: colour(0), "stroke-width": 4 })).join(""),
  merges: bracket,
  splits: bracket,
  ellipses: tag("ellipse", { rx: 10, ry: 6, fill: "none", stroke: colour(0) }),
  edges: line([[-9, 6], [9, -6]], { class: "faint", "stroke-width": 2 }),
  halos: circle([0, 0], 10, { class: "halo" }),
  rings: circle([0, 0], 7, { class: "ink" }),
  centres: diamond([0, 0], 9, colour(0)),
  focus: circle([0, 0], 9, { class: "ink", "stroke-width": 3 }),
};
for (const key of document.querySelectorAll(".key svg")) key.innerHTML = KEYS[key.dataset.kind];
