// The span of time that all plots share, and the slider's instant within it.

const MARGIN = { l: 58, r: 10, t: 8, b: 26 };
const PLAY_SECONDS = 10; // to cross the span

// A run that stopped at once still needs an axis.
const wholeRun = (run) => [run.t[0], Math.max(run.t.at(-1), run.t[0] + 1e-3)];
const moveTo = (time) => view.set({ time: clamp(time, view.run.t[0], view.run.t.at(-1)) });

function timeAxis() {
  return { range: [...view.span], gridcolor: "#eef1f4", zeroline: false, ticksuffix: " s" };
}

// Zooming one plot zooms them all, and a click moves the slider.
function shareTime(plot) {
  plot.on("plotly_relayout", (change) => {
    if ("xaxis.range[0]" in change || "xaxis.range" in change) {
      view.set({ span: [...plot.layout.xaxis.range] });
    }
  });
  plot.on("plotly_doubleclick", () => view.set({ span: wholeRun(view.run) }));
  plot.on("plotly_click", ({ points }) => moveTo(points[0].x));
}

// The line that marks the slider's time lies over the plot, which so needs no redrawing.
function timePlotFrame(plot) {
  return make("div", { className: "frame" }, plot, make("div", { className: "cursor" }));
}

function showTime() {
  const [from, to] = view.span;
  const share = (view.time - from) / (to - from);
  const style = byId("curves").style;
  const width = `(100% - ${MARGIN.l + MARGIN.r}px)`;
  style.setProperty("--cursor", `calc(${MARGIN.l}px + ${width} * ${share})`);
  style.setProperty("--cursor-shown", share >= 0 && share <= 1 ? "block" : "none");
  Object.assign(byId("slider"), { min: from, max: to, value: view.time });
  byId("time").value = `${+view.run.t[rowAt(view.run.t, view.time)].toPrecision(7)} s`;
  const [start, end] = wholeRun(view.run);
  byId("whole").hidden = from <= start && to >= end;
}

function stepRows(event) {
  const way = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
  if (!way) return;
  event.preventDefault();
  const times = view.run.t;
  const row = rowAt(times, view.time);
  moveTo(way > 0 ? (times[row + 1] ?? times[row]) : times[rowAt(times, times[row] - 1e-8)]);
}

function startPlaying(button) {
  let timer = null;
  const end = () => Math.min(view.span[1], view.run.t.at(-1));
  const stop = () => {
    clearInterval(timer);
    [timer, button.textContent] = [null, "Play"];
  };
  button.addEventListener("click", () => {
    if (timer) return stop();
    if (view.time >= end() || view.time < view.span[0]) moveTo(view.span[0]);
    button.textContent = "Pause";
    timer = setInterval(() => {
      moveTo(Math.min(view.time + (view.span[1] - view.span[0]) / PLAY_SECONDS / 20, end()));
      if (view.time >= end()) stop();
    }, 50);
  });
}

function startTime() {
  byId("slider").addEventListener("input", ({ target }) => moveTo(target.valueAsNumber));
  byId("slider").addEventListener("keydown", stepRows);
  byId("whole").addEventListener("click", () => view.set({ span: wholeRun(view.run) }));
  startPlaying(byId("play"));
  view.follow(["run", "span", "time"], showTime);
}
