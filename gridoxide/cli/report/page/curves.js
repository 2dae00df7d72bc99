// A panel for each quantity: a few curves by name, over a band that holds all the others.

const COLOURS = ["#d1342f", "#1f6fc5", "#1a8f4c", "#e08700", "#8a4fc7", "#0e9aa7", "#8c564b", "#d6409f"];
const WORST_NAMED = 6;

// An element keeps its colour from panel to panel, unless another there has it.
function coloursFor(curves, known) {
  const elements = curves.map(({ name }) => name.split(".")[0]);
  const wanted = elements.map((element) => known.get(element));
  const free = COLOURS.filter((colour) => !wanted.includes(colour));
  return elements.map((element, place) => {
    const colour = wanted[place] && wanted.indexOf(wanted[place]) === place ? wanted[place] : free.shift();
    if (!known.has(element)) known.set(element, colour);
    return colour;
  });
}

function bandOf(arrays, rows) {
  const [low, high] = [new Float64Array(rows).fill(NaN), new Float64Array(rows).fill(NaN)];
  for (const values of arrays) {
    for (let row = 0; row < rows; row++) {
      const value = values[row];
      if (Number.isNaN(value)) continue;
      if (!(value >= low[row])) low[row] = value;
      if (!(value <= high[row])) high[row] = value;
    }
  }
  return [low, high];
}

// One outline for each stretch of time in which the band has any curve.
function bandTrace(times, [low, high]) {
  const [x, y] = [[], []];
  for (let first = 0; first < times.length; first++) {
    let stop = first;
    while (stop < times.length && !Number.isNaN(low[stop])) stop++;
    if (stop === first) continue;
    for (let row = first; row < stop; row++) x.push(times[row]), y.push(low[row]);
    for (let row = stop - 1; row >= first; row--) x.push(times[row]), y.push(high[row]);
    x.push(null), y.push(null);
    first = stop;
  }
  const line = { color: "#b8c2cc", width: 1, simplify: false };
  return { x, y, line, mode: "lines", fill: "toself", fillcolor: "#dde3e9", hoverinfo: "skip" };
}

// The range of an axis that fits the values within the span of time.
function rangeOf(arrays) {
  const times = view.run.t;
  const [first, last] = [rowAt(times, view.span[0] - 1e-8), rowAt(times, view.span[1]) + 1];
  let [low, high] = [Infinity, -Infinity];
  for (const values of arrays) {
    for (const value of values.subarray(first, last + 1)) {
      if (value < low) low = value;
      if (value > high) high = value;
    }
  }
  if (low > high) return [0, 1];
  // The floor keeps round-off in a flat curve from filling the plot.
  const room = Math.max(0.06 * (high - low), 1e-5 * Math.abs(high), 1e-6);
  return [low - room, high + room];
}

function extremesOf(low, high) {
  const least = low.reduce((sofar, value) => (value < sofar ? value : sofar), Infinity);
  const greatest = high.reduce((sofar, value) => (value > sofar ? value : sofar), -Infinity);
  return `${digits(least)} to ${digits(greatest)}`;
}

function legendEntry(colour, name, label, range, now = "") {
  const swatch = make("i", {});
  swatch.style.background = colour;
  const title = make("span", { className: "name", title: `${name} ${label}` }, make("b", {}, name), ` ${label}`);
  return make("li", {}, swatch, title, make("span", { className: "range" }, range), now);
}

class Panel {
  constructor(content) {
    this.content = content;
    this.plot = make("div", { className: "plot" });
    this.legend = make("ul", { className: "legend" });
    this.count = make("span", { className: "quiet" });
    const heading = make("h3", {}, content.title, " ", this.count);
    this.element = make("section", { className: "panel" }, heading, timePlotFrame(this.plot), this.legend);
    this.isNear = false;
  }

  // Picks the curves to name. They come worst first.
  choose(knownColours) {
    const { curves, leftOut } = this.content;
    const found = view.search ? curves.filter(view.search) : curves;
    const most = view.search || found.length <= COLOURS.length ? COLOURS.length : WORST_NAMED;
    this.named = found.slice(0, most);
    this.colours = coloursFor(this.named, knownColours);
    this.band = this.ownRange = null;
    this.element.hidden = !found.length;
    const total = view.search ? `${counted(found.length)} found` : counted(curves.length + leftOut);
    const isAll = this.named.length === found.length && (view.search || !leftOut);
    this.count.textContent = isAll ? (view.search ? total : "") : `the worst ${most} of ${total}`;
  }

  // A study may have hundreds of panels, so each waits until it is about to be seen.
  async draw() {
    this.isStale = !this.isNear || this.element.hidden;
    if (this.isStale) return;
    const times = view.run.t;
    if (!this.band) this.sortOutTheRest();
    const lines = this.named.map(({ name, label, values }, place) => ({
      x: times,
      y: values,
      name: asPlotText(`${name} ${label}`.trim()),
      mode: "lines",
      line: { color: this.colours[place], width: 1.6, simplify: false },
      hovertemplate: "%{fullData.name}<br>%{y:.6~g} at %{x:.6~g} s<extra></extra>",
    }));
    const fitted = [...this.named.map(({ values }) => values), ...(view.search ? [] : this.band)];
    const isOwn = this.ownRange && `${this.ownRange.span}` === `${view.span}`;
    const range = isOwn ? [...this.ownRange.range] : rangeOf(fitted);
    const yaxis = { range, gridcolor: "#eef1f4", zeroline: false, exponentformat: "e" };
    const layout = { font: FONT, margin: MARGIN, showlegend: false, xaxis: timeAxis(), yaxis, shapes: marks() };
    const isNew = !this.plot.data;
    await Plotly.react(this.plot, [bandTrace(times, this.band), ...lines.reverse()], layout, plotOptions());
    if (isNew) this.listen();
  }

  sortOutTheRest() {
    const { curves, unnamed, leftOut } = this.content;
    const rest = curves.filter((curve) => !this.named.includes(curve));
    this.band = bandOf([...rest.map(({ values }) => values), ...unnamed], view.run.t.length);
    this.readings = this.named.map(() => make("output", { title: "at the slider's time" }));
    const entries = this.named.map(({ name, label, values }, place) => {
      return legendEntry(this.colours[place], name, label, extremesOf(values, values), this.readings[place]);
    });
    const others = rest.length + leftOut;
    if (others) entries.push(legendEntry("#cdd5dd", "", `the other ${counted(others)}`, extremesOf(...this.band)));
    this.legend.replaceChildren(...entries);
    this.read();
  }

  listen() {
    shareTime(this.plot);
    this.plot.on("plotly_doubleclick", () => (this.ownRange = null));
    this.plot.on("plotly_relayout", (change) => {
      if (!("yaxis.range[0]" in change)) return;
      const { xaxis, yaxis } = this.plot.layout;
      this.ownRange = { span: [...xaxis.range], range: [...yaxis.range] };
    });
  }

  read() {
    if (!this.band) return;
    const row = rowAt(view.run.t, view.time);
    this.named.forEach(({ values }, place) => (this.readings[place].value = digits(values[row])));
  }
}

function startCurves() {
  let panels = [];
  const watcher = new IntersectionObserver(
    (entries) => {
      for (const { target, isIntersecting } of entries) {
        const panel = panels.find(({ element }) => element === target);
        if (panel && (panel.isNear = isIntersecting) && panel.isStale) panel.draw();
      }
    },
    { rootMargin: "1500px" },
  );
  view.follow(["run"], () => {
    watcher.disconnect();
    for (const { plot } of panels) Plotly.purge(plot);
    panels = view.run.panels.map((content) => new Panel(content));
    byId("panels").replaceChildren(...panels.map(({ element }) => element));
    for (const { element } of panels) watcher.observe(element);
    for (const panel of panels.slice(0, 3)) panel.isNear = true;
  });
  view.follow(["run", "search"], () => {
    const knownColours = new Map();
    for (const panel of panels) panel.choose(knownColours);
    byId("nothing").hidden = panels.some(({ element }) => !element.hidden);
  });
  view.follow(["run", "search", "span"], () => Promise.all(panels.map((panel) => panel.draw())));
  view.follow(["time"], () => panels.forEach((panel) => panel.read()));
}
