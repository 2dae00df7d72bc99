// The network at the slider's time.

const MOST_BUS_LABELS = 60;
const MOST_FOUND_LABELS = 8;
const MOST_REDRAWN = 300; // buses; plotly cannot redraw more as fast as the slider moves
const REST = 200; // ms that the slider is still before a larger map is redrawn in full
const DIVERGING = [[0, "#b2182b"], [0.3, "#f4a582"], [0.5, "#f3f4f1"], [0.7, "#92c5de"], [1, "#2166ac"]];
const VOLTAGE_STOPS = [
  [0, "#1c0420"], [0.3, "#8a1550"], [0.55, "#dc3b2c"], [0.75, "#f58a35"], [0.9, "#fdd65c"],
  [0.97, "#d7ecc4"], [1.03, "#a8dbc0"], [1.1, "#5aa7d6"], [1.2, "#3b3f9e"],
];

// What a bus's colour may show. `value` takes a bus and a row, and gives NaN for no colour.
const COLOURINGS = {
  voltage: {
    unit: "pu",
    scale: { cmin: 0, cmax: 1.2, colorscale: VOLTAGE_STOPS.map(([pu, colour]) => [pu / 1.2, colour]) },
    value: (bus, row) => bus.voltage[row],
  },
  change: {
    unit: "pu",
    scale: { cmin: -0.1, cmax: 0.1, colorscale: DIVERGING },
    value: (bus, row) => bus.voltage[row] - bus.voltage[0],
  },
  angle: {
    unit: "°",
    scale: { cmin: -120, cmax: 120, colorscale: DIVERGING.map(([at, colour]) => [1 - at, colour]).reverse() },
    value(bus, row) {
      const moved = bus.angles.map((values) => values[row] - values[0]).filter(Number.isFinite);
      return moved.sort((a, b) => Math.abs(b) - Math.abs(a))[0] ?? NaN;
    },
  },
};

function colourOf(value, { cmin, cmax, colorscale }) {
  const share = clamp((value - cmin) / (cmax - cmin), 0, 1) || 0;
  const above = Math.max(colorscale.findIndex(([at]) => at >= share), 1);
  const [[from, low], [to, high]] = colorscale.slice(above - 1);
  return `color-mix(in srgb, ${low}, ${high} ${Math.round((100 * (share - from)) / (to - from))}%)`;
}

class NetworkMap {
  constructor(plot) {
    this.plot = plot;
  }

  load() {
    const { network, panels, labels } = view.run;
    const curvesOf = (role) => panels.find((panel) => panel.role === role)?.curves ?? [];
    const voltages = new Map(curvesOf("voltage").map(({ buses, values }) => [buses[0], values]));
    const machines = curvesOf("angle");
    this.buses = network.buses.map((name, at) => {
      const [label, kv] = [labels[name] ?? "", network.kv[at]];
      const text = asPlotText([name, label, kv ? `${digits(kv)} kV` : ""].filter(Boolean).join(" · "));
      const own = machines.filter(({ buses }) => buses[0] === name).map(({ values }) => values);
      const place = { x: network.x[at], y: network.y[at] };
      return { name, label, text, buses: [name], voltage: voltages.get(name), angles: own, ...place };
    });
    this.branches = network.branches.map(([name, from, to]) => ({ name, ends: [this.buses[from], this.buses[to]] }));
    this.size = clamp(150 / Math.sqrt(this.buses.length), 5, 15);
    this.zoom = null;
  }

  openBranches(time) {
    const isOpen = new Map();
    for (const [when, branch, closed] of view.run.network.switchings) {
      if (when <= time + 1e-9) isOpen.set(branch, !closed);
    }
    return new Set(this.branches.filter((_, branch) => isOpen.get(branch)));
  }

  lines(branches, line) {
    const along = (axis) => branches.flatMap(({ ends }) => [ends[0][axis], ends[1][axis], null]);
    return { x: along("x"), y: along("y"), mode: "lines", line, hoverinfo: "skip" };
  }

  points(buses, marker, say) {
    const [x, y] = ["x", "y"].map((axis) => buses.map((bus) => bus[axis]));
    const hover = say ? { hovertext: buses.map(say), hoverinfo: "text" } : { hoverinfo: "skip" };
    return { x, y, mode: "markers", marker, customdata: buses.map(({ name }) => name), ...hover };
  }

  coloured(buses, colouring, row) {
    const color = buses.map((bus) => colouring.value(bus, row));
    const marker = {
      color,
      ...colouring.scale,
      size: buses.map(({ angles }) => this.size * (angles.length ? 1.2 : 1)),
      symbol: buses.map(({ angles }) => (angles.length ? "square" : "circle")),
      opacity: 1,
      line: { color: "#52606d", width: this.size > 6 ? 0.8 : 0.3 },
      colorbar: { thickness: 10, len: 0.85, outlinewidth: 0, xpad: 4, title: { text: colouring.unit } },
    };
    const say = ({ text }, at) => `${text}<br>${digits(color[at], 4)} ${colouring.unit}`;
    return { ...this.points(buses, marker, say), uid: "buses" };
  }

  // Numbers for the buses in view, once few enough are; or else for those that a search finds.
  numbers(found) {
    const within = (value, range) => !range || (value >= range[0] && value <= range[1]);
    const seen = this.buses.filter(({ x, y }) => within(x, this.zoom?.x) && within(y, this.zoom?.y));
    const buses = seen.length <= MOST_BUS_LABELS ? seen : found.length <= MOST_FOUND_LABELS ? found : [];
    const text = buses.map(({ name }) => asPlotText(name.replace("bus_", "")));
    const style = { mode: "markers+text", textposition: "top center", textfont: { size: 10 } };
    return { ...this.points(buses, { size: this.size * 1.4, opacity: 0 }), text, ...style, cliponaxis: false };
  }

  // The buses of what last acted before the slider's time, such as a fault.
  lastActed() {
    const past = view.run.happenings.filter(({ time, kind }) => kind !== "outcome" && time <= view.time + 1e-9);
    const names = new Set(past.filter(({ time }) => time === past.at(-1).time).flatMap(({ buses }) => buses));
    return this.buses.filter(({ name }) => names.has(name));
  }

  // What the map shows at the slider's time.
  scene() {
    const row = rowAt(view.run.t, view.time);
    const colouring = COLOURINGS[byId("colouring").value];
    const kinds = { dead: [], plain: [], coloured: [] };
    for (const bus of this.buses) {
      const isPlain = Number.isNaN(colouring.value(bus, row));
      kinds[bus.voltage[row] === 0 ? "dead" : isPlain ? "plain" : "coloured"].push(bus);
    }
    const [open, acted] = [this.openBranches(view.run.t[row]), this.lastActed()];
    const outline = [kinds.dead, kinds.plain, [...open], acted].map((part) => part.map(({ name }) => name)).join(";");
    return { row, colouring, ...kinds, open, acted, outline };
  }

  // While the slider moves over a large map, only the colours of the drawn points change.
  async followTime() {
    const { row, colouring, coloured, outline } = this.scene();
    if (this.buses.length <= MOST_REDRAWN || outline !== this.outline) return this.draw();
    this.plot.querySelectorAll(".tracebuses .point").forEach((point, at) => {
      point.style.fill = colourOf(colouring.value(coloured[at], row), colouring.scale);
    });
    const { time } = view;
    await new Promise((rested) => setTimeout(rested, REST));
    if (view.time === time) await this.draw();
  }

  async draw() {
    const { row, colouring, dead, plain, coloured, open, acted, outline } = this.scene();
    this.outline = outline;
    const found = view.search ? this.buses.filter(view.search) : [];
    const middles = [...open].map(({ name, ends: [from, to] }) => {
      return { name, x: (from.x + to.x) / 2, y: (from.y + to.y) / 2 };
    });
    const traces = [
      this.lines(this.branches.filter((each) => !open.has(each)), { color: "#b8c2cc", width: this.size / 12 + 0.2 }),
      this.points(plain, { color: "#b8c2cc", size: this.size / 2 }, ({ text }) => text),
      this.coloured(coloured, colouring, row),
      this.lines([...open], { color: "#d6219b", width: 2, dash: "4px,3px" }),
      this.points(middles, { color: "#d6219b", size: 5 }, ({ name }) => `${asPlotText(name)}<br>open`),
      this.points(dead, { color: "#111", size: this.size + 1, symbol: "x" }, ({ text }) => `${text}<br>dead`),
      this.points(found, { color: "#1f6fc5", size: this.size * 1.8, symbol: "circle-open", line: { width: 1.5 } }),
      this.points(acted, { color: "#111", size: this.size + 13, symbol: "diamond-open", line: { width: 1.5 } }),
      this.numbers(found.length ? found : acted),
    ];
    const axis = (range) => ({ visible: false, range: [...range] });
    const layout = {
      font: FONT,
      margin: { l: 4, r: 4, t: 14, b: 4 },
      showlegend: false,
      dragmode: "pan",
      xaxis: axis(this.zoom?.x ?? this.extent("x")),
      yaxis: { ...axis(this.zoom?.y ?? this.extent("y")), scaleanchor: "x" },
    };
    byId("open").textContent = counted(open.size);
    byId("dead").textContent = counted(dead.length);
    const isNew = !this.plot.data;
    await Plotly.react(this.plot, traces, layout, plotOptions({ scrollZoom: true }));
    if (isNew) this.listen();
  }

  extent(axis) {
    const values = view.run.network[axis];
    const [low, high] = [Math.min(...values), Math.max(...values)];
    const room = 0.04 * (high - low) + 0.15;
    return [low - room, high + room];
  }

  listen() {
    this.plot.on("plotly_relayout", (change) => {
      if (!("xaxis.range[0]" in change)) return;
      this.zoom = { x: [...this.plot.layout.xaxis.range], y: [...this.plot.layout.yaxis.range] };
      view.set({ map: true });
    });
    this.plot.on("plotly_doubleclick", () => {
      this.zoom = null;
      view.set({ map: true });
    });
    this.plot.on("plotly_click", ({ points }) => search(points[0].customdata));
  }
}

function startMap() {
  const map = new NetworkMap(byId("map"));
  byId("colouring").addEventListener("change", () => view.set({ map: true }));
  view.follow(["run"], () => map.load());
  view.follow(["run", "time", "search", "map"], (changed) => {
    return changed.size === 1 && changed.has("time") ? map.followTime() : map.draw();
  });
}
