// The list of what happened, its strip above the curves, and its marks on them.

const LANES = { event: "events", relay: "relays", block: "blocks", partner: "partners", outcome: "outcome" };
const MOST_MARKS = 30;

function happeningOf(item, labels) {
  const name = item.querySelector(".what").textContent;
  const buses = busesIn(name);
  const label = labelOf(buses, labels);
  return { item, name, buses, label, time: +item.dataset.time, kind: item.dataset.kind };
}

// Lines across a plot. Where they would hide the curves, the strip alone shows that kind.
function marks() {
  const [from, to] = view.span;
  return Object.keys(LANES).flatMap((kind) => {
    const own = view.run.happenings.filter((each) => each.kind === kind);
    const times = new Set(own.map(({ time }) => time).filter((time) => time >= from && time <= to));
    const line = { color: KIND_COLOURS[kind], width: 1, dash: kind === "outcome" ? "dash" : "dot" };
    return [...(times.size > MOST_MARKS ? [] : times)].map((time) => {
      return { type: "line", x0: time, x1: time, yref: "paper", y0: 0, y1: 1, line };
    });
  });
}

async function drawStrip() {
  const plot = byId("strip");
  const traces = Object.entries(LANES).flatMap(([kind, lane]) => {
    const own = view.run.happenings.filter((each) => each.kind === kind);
    if (!own.length) return [];
    return {
      x: own.map(({ time }) => time),
      y: own.map(() => lane),
      text: own.map(({ name }) => asPlotText(name.length > 90 ? `${name.slice(0, 90)}…` : name)),
      mode: "markers",
      marker: { color: KIND_COLOURS[kind], size: 10, symbol: "diamond" },
      cliponaxis: false,
      hovertemplate: "%{x:.6~g} s: %{text}<extra></extra>",
    };
  });
  plot.closest(".panel").hidden = !traces.length;
  if (!traces.length) return;
  const height = 22 * traces.length + MARGIN.t + MARGIN.b;
  const yaxis = { type: "category", range: [traces.length - 0.5, -0.5], fixedrange: true };
  const layout = { height, font: FONT, margin: MARGIN, showlegend: false, xaxis: timeAxis(), yaxis };
  const isNew = !plot.data;
  plot.style.height = `${height}px`;
  await Plotly.react(plot, traces, layout, plotOptions({ displayModeBar: false }));
  if (isNew) shareTime(plot);
}

function markHappenings() {
  for (const each of view.run.happenings) {
    each.item.classList.toggle("later", each.time > view.time + 1e-9);
    each.item.classList.toggle("found", Boolean(view.search?.(each)));
  }
}

function startTimeline() {
  document.addEventListener("click", ({ target }) => {
    const item = target.closest(".happening");
    if (!item) return;
    const time = +item.dataset.time;
    if (time < view.span[0] || time > view.span[1]) view.set({ span: wholeRun(view.run) });
    moveTo(time);
  });
  view.follow(["run", "span"], drawStrip);
  view.follow(["run", "time", "search"], markHappenings);
}
