// Starts the page, and switches between the runs that it holds.

const unpackedRuns = new Map();

async function showRun(index) {
  const own = (selector) => document.querySelectorAll(`[data-run="${index}"] ${selector}`);
  document.body.ariaBusy = "true";
  view.drawing++;
  if (!unpackedRuns.has(index)) {
    const run = await unpackRun(own(".run-data")[0], own(".run-points")[0]);
    run.happenings = [...own(".happening")].map((item) => happeningOf(item, run.labels));
    unpackedRuns.set(index, run);
  }
  for (const each of document.querySelectorAll("[data-run]")) each.hidden = +each.dataset.run !== index;
  for (const each of document.querySelectorAll("#runs button")) each.ariaPressed = +each.dataset.show === index;
  const run = unpackedRuns.get(index);
  const search = searchFor(byId("search").value, run.labels);
  view.drawing--;
  view.set({ run, search, span: run.span ?? wholeRun(run), time: run.time });
}

async function start() {
  for (const begin of [startSearch, startTime, startTimeline, startCurves, startMap]) begin();
  document.addEventListener("click", async ({ target: { dataset } }) => {
    if (dataset.search) search(dataset.search);
    if (!dataset.show) return;
    await showRun(+dataset.show);
    byId("runs").scrollIntoView();
  });
  if (byId("ranking")) await startRanking();
  if (document.querySelector(".run-data")) await showRun(0);
  else document.body.ariaBusy = "false";
}

start().catch((error) => {
  const textContent = `The curves cannot be drawn (${error}). Try a newer browser.`;
  Object.assign(byId("trouble"), { textContent, hidden: false });
  throw error;
});
