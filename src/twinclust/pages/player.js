// Move through a trace: the controls, the lit line and the variables.
// A step is [line, stack, lines skipped, variables, scene], with each value given by its number in film.values.
const byId = (id) => document.getElementById(id);
const LAST = film.steps.length - 1;
// Playing lingers where the picture changes, and less so the more often it does.
const changesAt = (step) => step > 0 && String(film.steps[step][4]) !== String(film.steps[step - 1][4]);
const LINE_MS = 70, CHANGE_MS = Math.min(500, Math.max(110, 20000 / film.steps.filter((_, step) => changesAt(step)).length));
let current = 0, timer = null;

function light(id) {
  const pane = byId("source"), lit = byId(id);
  pane.querySelector(".lit")?.classList.remove("lit");
  lit.classList.add("lit");
  const fromTop = lit.offsetTop - pane.scrollTop;
  if (fromTop < 16 || fromTop + lit.offsetHeight > pane.clientHeight - 16) {
    pane.scrollTop = Math.max(lit.parentElement.offsetTop, lit.offsetTop - pane.clientHeight * 0.6);
  }
}

// What has changed since this function's last step is marked, and scrolled to.
function listVariables(step) {
  const [, stack, , variables] = film.steps[step], pane = byId("variables");
  const before = film.steps.slice(0, step).findLast((each) => each[1] === stack)?.[3] ?? variables;
  const cells = variables.flatMap((number) =>
    ["dt", "dd"].map((name, side) => {
      const className = before.includes(number) ? "" : "changed";
      return Object.assign(document.createElement(name), { textContent: film.values[number][side], className });
    }),
  );
  pane.replaceChildren(...cells);
  const changed = pane.querySelector("dd.changed")?.getBoundingClientRect();
  if (changed) pane.scrollTop += changed.bottom - pane.getBoundingClientRect().bottom + 4;
}

function go(step) {
  current = byId("slider").value = Math.max(0, Math.min(LAST, step));
  const [line, stack, skipped] = film.steps[current];
  const passed = skipped ? `${skipped} line${skipped > 1 ? "s" : ""} passed over · ` : "";
  byId("status").textContent = `${passed}step ${current + 1} of ${LAST + 1}`;
  byId("stack").replaceChildren(Object.assign(document.createElement("bdi"), { textContent: film.values[stack].join(" › ") }));
  light(film.values[line]);
  listVariables(current);
  drawScene(byId("picture"), current);
}

function pause() {
  clearTimeout(timer);
  timer = null;
  byId("play").textContent = "Play";
}

function play() {
  go(current === LAST ? 0 : current + 1);
  if (current === LAST) return pause();
  byId("play").textContent = "Pause";
  timer = setTimeout(play, (changesAt(current) ? CHANGE_MS : LINE_MS) / byId("speed").value);
}

function nearestChange(direction) {
  let step = current + direction;
  while (step > 0 && step < LAST && !changesAt(step)) step += direction;
  return step;
}

const jump = (where) => () => (pause(), go(where()));
const ACTIONS = {
  play: () => (timer === null ? play() : pause()),
  back: jump(() => current - 1),
  forward: jump(() => current + 1),
  previous: jump(() => nearestChange(-1)),
  next: jump(() => nearestChange(1)),
};
for (const [id, action] of Object.entries(ACTIONS)) byId(id).onclick = action;
byId("slider").oninput = jump(() => Number(byId("slider").value));

addEventListener("keydown", (event) => {
  const action = {
    ArrowLeft: event.shiftKey ? ACTIONS.previous : ACTIONS.back,
    ArrowRight: event.shiftKey ? ACTIONS.next : ACTIONS.forward,
    Home: jump(() => 0),
    End: jump(() => LAST),
    " ": event.target.matches("button") ? null : ACTIONS.play, // a focused button takes Space itself
  }[event.key];
  if (!action || event.altKey || event.ctrlKey || event.metaKey || event.target.matches("select")) return;
  event.preventDefault();
  action();
});
new ResizeObserver(() => go(current)).observe(byId("picture").parentElement);
go(0);
