// Turns what is typed into a test of curves, buses and sentences.

// Whether the parts of a pattern between its stars appear in the text, in order.
function holdsPattern(text, pattern) {
  const lower = text.toLowerCase();
  let from = 0;
  return pattern.split("*").every((part) => {
    const at = lower.indexOf(part, from);
    from = at + part.length;
    return at >= 0;
  });
}

const termsOf = (typed) => typed.toLowerCase().split(",").map((term) => term.trim()).filter(Boolean);

// The buses in the names that a sentence holds, as `buses_of` in network.py finds them.
function busesIn(text) {
  const names = text.matchAll(/(?:bus|gen|load|shunt)_(\d+)|branch_(\d+)_(\d+)/g);
  return [...names].flatMap((found) => found.slice(1).filter(Boolean).map((bus) => `bus_${bus}`));
}

const labelOf = (buses, labels) => buses.map((bus) => labels[bus]).filter(Boolean).join(" – ");

function searchFor(typed, labels) {
  const tests = termsOf(typed).map((term) => {
    // A whole bus number finds what is at that bus, and not bus_70 with bus_7.
    const bus = /^\d+$/.test(term) ? `bus_${term}` : term;
    if (Object.hasOwn(labels, bus)) return (thing) => thing.buses.includes(bus);
    return (thing) => holdsPattern(thing.name, term) || holdsPattern(thing.label, term);
  });
  return tests.length ? (thing) => tests.some((test) => test(thing)) : null;
}

function search(typed) {
  byId("search").value = typed;
  view.set({ search: searchFor(typed, view.run.labels) });
}

function startSearch() {
  byId("search").addEventListener("input", ({ target }) => {
    view.set({ search: searchFor(target.value, view.run.labels) });
  });
}
