// A sweep's table, to sort and to search.

const ROWS_AT_ONCE = 200;
const OUTCOMES = new Map([[false, "FAILED"], [null, "undecided"], [true, "passed"]]);

// A column has a `value` to sort by, which is null for an empty cell, and a `cell` to show.
function figureColumn(title, key, decimals, scale = 1) {
  const cell = (row) => (row[key] === null ? "" : (row[key] * scale).toFixed(decimals));
  return { title, value: (row) => row[key], cell };
}

const textColumn = (title, value) => ({ title, value, cell: (row) => value(row) ?? "", className: "text" });

function nameColumn() {
  const shown = new Map([...document.querySelectorAll("#runs button")].map((b) => [b.textContent, b.dataset.show]));
  function cell({ name, label }) {
    const link = make("button", { className: "link", title: "Show its curves" }, name);
    link.dataset.show = shown.get(name);
    return make("span", {}, shown.has(name) ? link : name, " ", make("span", { className: "quiet" }, label));
  }
  return { ...textColumn("contingency", (row) => row.name), cell };
}

function clearingColumn() {
  function cell({ critical_clearing: stable, unstable_clearing: unstable }) {
    if (stable === null) return unstable === null ? "" : `under ${unstable.toFixed(3)}`;
    return `${unstable === null ? "over " : ""}${stable.toFixed(3)}`;
  }
  const value = (row) => row.critical_clearing ?? (row.unstable_clearing === null ? null : 0);
  return { title: "critical\nclearing, s", value, cell };
}

function recoveryColumn() {
  const value = (row) => (row.status === "stable" ? (row.voltage_recovery ?? Infinity) : null);
  const cell = (row) => (value(row) === Infinity ? "never" : (value(row)?.toFixed(3) ?? ""));
  return { title: "voltage\nrecovery, s", value, cell };
}

function criterionColumn(name) {
  const finding = (row) => row.criteria.find((each) => each.name === name);
  function cell(row) {
    const { passed, detail } = finding(row) ?? {};
    const className = passed === false ? "failed" : "";
    return make("span", { className, title: detail ?? "" }, OUTCOMES.get(passed) ?? "");
  }
  const value = (row) => (finding(row) ? [...OUTCOMES.keys()].indexOf(finding(row).passed) : null);
  return { title: name, value, cell, className: "text" };
}

function columnsFor(rows) {
  const criteria = new Set(rows.flatMap((row) => row.criteria.map(({ name }) => name)));
  const status = (row) => make("span", { className: row.status }, row.status);
  const columns = [
    figureColumn("rank", "rank", 0),
    nameColumn(),
    { ...textColumn("status", (row) => row.status), cell: status },
    ...[...criteria].map(criterionColumn),
    clearingColumn(),
    figureColumn("lost\nat, s", "lost_at", 3),
    figureColumn("angle\nseparation, °", "angle_separation", 1, 180 / Math.PI),
    figureColumn("angle\nswing, °", "angle_swing", 1, 180 / Math.PI),
    recoveryColumn(),
    figureColumn("voltage\ndip, %", "voltage_dip", 1, 100),
    textColumn("dip at", (row) => row.dip_bus),
    figureColumn("nadir,\nHz", "frequency_nadir", 3),
    figureColumn("peak,\nHz", "frequency_peak", 3),
    figureColumn("swing,\nHz", "swing_frequency", 2),
    figureColumn("damping,\n%", "swing_damping", 1, 100),
    figureColumn("load shed,\nMW", "load_shed", 1),
    figureColumn("islands", "islands", 0),
    figureColumn("dead\nbuses", "dead_buses", 0),
    figureColumn("relay\nactions", "relay_actions", 0),
    textColumn("notes", (row) => row.notes.join(" ") || null),
  ];
  return columns.filter(({ value }) => rows.some((row) => value(row) !== null));
}

// Empty cells come last, either way.
function sortedBy(rows, { value }, way) {
  const compareText = new Intl.Collator("en", { numeric: true }).compare;
  return [...rows].sort((one, other) => {
    const [a, b] = [value(one), value(other)];
    if (a === null || b === null) return (a === null) - (b === null);
    return way * (typeof a === "string" ? compareText(a, b) : (a > b) - (a < b));
  });
}

// What a search looks at. A status must match whole, or "stable" would find "unstable".
function rankingTest(typed, labels) {
  const found = searchFor(typed, labels);
  const terms = termsOf(typed);
  if (!found) return () => true;
  if (terms.every((term) => ["stable", "unstable", "blackout", "failed"].includes(term))) {
    const hasFailed = (row) => terms.includes("failed") && row.criteria.some(({ passed }) => passed === false);
    return (row) => terms.includes(row.status) || hasFailed(row);
  }
  return (row) => {
    const failed = row.criteria.filter(({ passed }) => passed === false).map(({ name }) => name);
    return found({ ...row, label: [row.label, ...failed, ...row.notes].join("\n") });
  };
}

async function startRanking() {
  const { rows, labels } = await unpackJson(byId("ranking-data"));
  for (const row of rows) {
    row.buses = busesIn(row.name);
    row.label = labelOf(row.buses, labels);
  }
  const [table, columns] = [byId("ranking"), columnsFor(rows)];
  let [sorter, way, most] = [columns[0], 1, ROWS_AT_ONCE];

  function draw() {
    const found = rows.filter(rankingTest(byId("filter").value, labels));
    const lines = (sorter ? sortedBy(found, sorter, way) : []).slice(0, most).map((row) => {
      return make("tr", {}, ...columns.map(({ cell, className = "" }) => make("td", { className }, cell(row))));
    });
    table.tBodies[0].replaceChildren(...lines);
    headings.forEach((heading, at) => {
      heading.ariaSort = columns[at] === sorter ? (way > 0 ? "ascending" : "descending") : null;
    });
    byId("listed").value = `${counted(lines.length)} of ${counted(found.length)} listed`;
    byId("more").hidden = lines.length === found.length;
  }

  const headings = columns.map((column) => {
    function onclick() {
      [sorter, way] = [column, sorter === column ? -way : 1];
      draw();
    }
    return make("th", { className: column.className ?? "" }, make("button", { onclick }, column.title));
  });
  table.tHead.append(make("tr", {}, ...headings));
  byId("filter").addEventListener("input", draw);
  byId("more").addEventListener("click", () => {
    most *= 2;
    draw();
  });
  draw();
}
