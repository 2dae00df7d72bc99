// Small things that every part of the page uses.

const KIND_COLOURS = { event: "#52606d", relay: "#b45309", block: "#0f766e", partner: "#7c3aed", outcome: "#c81e1e" };
const FONT = { family: "system-ui, sans-serif", size: 12, color: "#1f2933" };

const byId = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const counted = (count) => count.toLocaleString("en");

function digits(value, count = 5) {
  if (!Number.isFinite(value)) return "–";
  return value && Math.abs(value) < 1e-3 ? value.toExponential(2) : `${+value.toPrecision(count)}`;
}

// Strings among the children become text nodes, so nothing from a user's file is read as HTML.
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// Plotly reads tags and entities in every label and hover text.
function asPlotText(text) {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

// The toolbar is listed in full, so that no release can add a button that sends data away.
function plotOptions(more) {
  const modeBarButtons = [["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "toImage"]];
  const quiet = { displaylogo: false, showTips: false, typesetMath: false, doubleClick: false };
  return { modeBarButtons, responsive: true, ...quiet, ...more };
}

// The last row at or before a time: at an event, the one after it.
function rowAt(times, time) {
  let [low, high] = [0, times.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (times[middle] <= time + 1e-9) low = middle;
    else high = middle - 1;
  }
  return low;
}

// What the reader has chosen. The page's parts follow it, and know nothing of each other.
const view = {
  run: null,
  span: [0, 1], // of time, that the curves show
  time: 0, // of the slider
  search: null, // a test of a curve, a bus or a sentence; null with nothing typed
  followers: [],
  changed: new Set(),
  drawing: 0,

  follow(keys, draw) {
    this.followers.push({ keys, draw });
  },

  // Changes that come faster than they can be drawn are drawn together.
  set(changes) {
    Object.assign(this, changes);
    if (!this.changed.size) requestAnimationFrame(() => this.redraw());
    for (const key of Object.keys(changes)) this.changed.add(key);
    document.body.ariaBusy = "true";
  },

  async redraw() {
    const { changed } = this;
    const due = this.followers.filter(({ keys }) => keys.some((key) => changed.has(key)));
    this.changed = new Set();
    this.drawing++;
    if (this.run) await Promise.all(due.map(({ draw }) => draw(changed)));
    this.drawing--;
    document.body.ariaBusy = `${this.changed.size + this.drawing > 0}`;
  },
};
