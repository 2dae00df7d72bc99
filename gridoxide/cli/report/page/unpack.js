// Reads the data that packing.py has put into the page.

async function inflate(element) {
  const text = atob(element.textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

async function unpackJson(element) {
  return (await inflate(element)).json();
}

// One array for each curve, with NaN where it has no value.
async function unpackCurves(element, keys, rows) {
  const planes = new Uint8Array(await (await inflate(element)).arrayBuffer());
  const size = planes.length / 4;
  const bits = new Int32Array(rows);
  return keys.dropped.map((dropped, curve) => {
    let slope = 0;
    let rounded = 0;
    for (let row = 0, at = curve * rows; row < rows; row++, at++) {
      const low = planes[at] | (planes[at + size] << 8);
      const word = low | (planes[at + 2 * size] << 16) | (planes[at + 3 * size] << 24);
      slope = (slope + ((word >>> 1) ^ -(word & 1))) | 0;
      rounded = (rounded + slope) | 0;
      bits[row] = rounded << dropped;
    }
    const values = new Float64Array(new Float32Array(bits.buffer));
    const [least, greatest] = [keys.least[curve], keys.greatest[curve]];
    if (least === null || greatest === null) return values;
    for (let row = 0; row < rows; row++) values[row] = clamp(values[row], least, greatest);
    values[keys.leastRow[curve]] = least;
    values[keys.greatestRow[curve]] = greatest;
    return values;
  });
}

// A run's times and panels, with each curve as an object.
async function unpackRun(data, points) {
  const run = await unpackJson(data);
  const values = await unpackCurves(points, run.keys, run.t.length);
  let next = 0;
  for (const panel of run.panels) {
    panel.curves = panel.names.map((name, place) => {
      const buses = panel.buses[place];
      return { name, buses, label: labelOf(buses, run.labels), values: values[next++] };
    });
    // The edges of the band of any curves that the page had no room for.
    panel.unnamed = panel.leftOut ? [values[next++], values[next++]] : [];
  }
  return run;
}
