// Each function here draws one figure into an element, at a given width in pixels.

const INK = "#16324f", GREY = "#9aa5b1", ALARM = "#d9730d";
const CATEGORY_COLOURS = { Anomaly: "#d1343a", "Rare Event": "#2a78c2" };
const CODE_COLOURS = [null, "#d1343a", "#2a78c2", GREY, GREY];
const ALARM_SCALE = [[0, "#f7c88b"], [1, "#9c3f00"]];
const NARROW = 600, PIXELS_IN_A_BIN = 2, HEIGHT_ON_A_SHEET = 880;

const date = (milliseconds) => new Date(milliseconds).toISOString().replace("T", " ").slice(0, -1);
const expand = (packed) => packed.levels.map((level) => (level < 0 ? null : packed.low + packed.step * level));
const positions = (items) => items.map((_, position) => position);
const sum = (values) => values.reduce((total, value) => total + value, 0);

// Times are milliseconds since 1970, or row numbers. Returns how to give one to Plotly, and an axis from `first` to `last`.
function timeAxis(inRows, first, last) {
  const at = inRows ? Number : date, shared = { range: [at(first), at(last)], tickangle: 0, zeroline: false };
  const rows = { type: "linear", tickformat: ",d", hoverformat: ",d", title: { text: "row of the test set", standoff: 4, font: { size: TYPE } } };
  return { at, xaxis: { ...shared, ...(inRows ? rows : { type: "date" }) } };
}

function draw(element, width, traces, layout) {
  const isNarrow = width < NARROW;
  const shared = { width, font: { family: fontFamily(), size: TYPE }, showlegend: false };
  const margin = { t: 24, r: 16, b: 44, l: 60, ...layout.margin };
  const dragmode = isNarrow ? false : "zoom";  // On a phone, a drag scrolls the page.
  const modeBarButtons = [["zoom2d", "pan2d", "resetScale2d", "toImage"]];  // The usual bar offers to upload the figure.
  const config = { displaylogo: false, modeBarButtons, displayModeBar: isNarrow ? false : "hover" };
  element.style.setProperty("--to-fit-a-sheet", Math.min(HEIGHT_ON_A_SHEET / layout.height, 1));
  // After Plotly.react, "Reset axes" would go back to the ranges of the element's first drawing.
  return Plotly.newPlot(element, traces, { ...shared, ...layout, margin, dragmode }, config);
}

// A row for each name, the first on top. The names stand beside their rows, or above them where that takes too much room.
// They then get the figure's width less `margins`.
function rowsOf(names, width, axisName = "y", margins = 28) {
  const needed = 14 + Math.max(...names.map(widthOf)), axis = { fixedrange: true, showgrid: false, zeroline: false };
  if (width >= NARROW && needed <= 0.42 * width) {
    const own = { range: [names.length - 0.5, -0.5], tickvals: positions(names), ticktext: names.map(text) };
    return { axis: { ...axis, ...own }, annotations: [], left: needed, pitch: 21, height: 21 * names.length, bar: 0.35 };
  }
  const labels = names.map((name) => wrapped(name, width - margins));
  const pitch = 17 + LINE * Math.max(...labels.map(({ lines }) => lines)), bar = 6 / pitch, top = bar - 1;
  const annotations = labels.map((label, row) => ({
    text: label.text, xref: "paper", x: 0, xanchor: "left", yref: axisName, y: row - bar, yanchor: "bottom",
    align: "left", showarrow: false, borderpad: 0,
  }));
  const own = { range: [names.length - 0.5, top], showticklabels: false, ticks: "" };
  return { axis: { ...axis, ...own }, annotations, left: 8, pitch, height: pitch * (names.length - 0.5 - top), bar };
}

// A legend beside a plot of some height or, on a phone, below it. Returns its `names`, and its part of the layout.
function legendOf(labels, width, plotHeight) {
  const isNarrow = width < NARROW, names = labels.map((label) => wrapped(label, isNarrow ? width - 140 : 0.3 * width));
  const own = 24 + sum(names.map(({ lines }) => 4 + LINE * lines));
  const below = { margin: { b: 56 + own }, legend: { tracegroupgap: 0, x: 0, y: -56 / plotHeight, yanchor: "top", maxheight: own + 24 } };
  const layout = isNarrow ? { height: 80 + plotHeight + own, ...below } : { height: 68 + Math.max(plotHeight, own), legend: { tracegroupgap: 0 } };
  return { names: names.map((name) => name.text), layout: { ...layout, showlegend: true } };
}

function drawIntervals(element, width, { detectors, axis }) {
  const scored = detectors.filter((detector) => detector.f[0] !== null);
  if (!scored.length) return null;
  const reach = (end, sign) => scored.map(({ f }) => Math.max(sign * (f[end] - f[0]), 0));
  const trace = {
    x: scored.map(({ f }) => f[0]), y: positions(scored), mode: "markers", hovertemplate: "%{x:.3f}<extra></extra>",
    marker: { size: 9, color: scored.map(({ chance }) => (chance ? GREY : INK)) },
    error_x: { array: reach(2, 1), arrayminus: reach(1, -1), color: GREY, thickness: 1.5, width: 3 },
  };
  const rows = rowsOf(scored.map(({ label }) => label), width), title = wrapped(axis.title, width - rows.left - 24);
  const below = 32 + LINE * title.lines;
  return draw(element, width, [trace], {
    height: 24 + rows.height + below, margin: { l: rows.left, b: below }, annotations: rows.annotations, yaxis: rows.axis,
    xaxis: { range: axis.range ?? undefined, zeroline: false, title: { text: title.text, standoff: 6, font: { size: TYPE } } },
  });
}

// Merges the buckets until each is wide enough to be seen. One with any alarm in it keeps a share above 0.
function binned(times, detectors, pixels) {
  const buckets = times.length - 1, bins = Math.min(buckets, Math.floor(pixels / PIXELS_IN_A_BIN));
  const size = Math.ceil(buckets / Math.max(bins, 1)), count = Math.floor(buckets / size);
  const cuts = Array.from({ length: count + 1 }, (_, bin) => Math.floor((bin * buckets) / count));
  const merged = (shares) => cuts.slice(1).map((stop, bin) => sum(shares.slice(cuts[bin], stop)) / (stop - cuts[bin]));
  return { edges: cuts.map((cut) => times[cut]), shares: detectors.map(({ density }) => merged(density)) };
}

function drawTimeline(element, width, { inRows, times, events, detectors }) {
  const rows = rowsOf(["events", ...detectors.map(({ label }) => label)], width);
  const { edges, shares } = binned(times, detectors, width - rows.left - 16);
  const { at, xaxis } = timeAxis(inRows, times[0], times.at(-1)), below = 92;
  const density = {
    type: "heatmap", x: edges.map(at), y0: 1, dy: 1, ygap: rows.pitch * (1 - 2 * rows.bar), zmin: -4, zmax: 0,
    z: shares.map((row) => row.map((share) => (share ? Math.log10(share) : null))), colorscale: ALARM_SCALE,
    customdata: shares, hoverongaps: false, hovertemplate: "%{x}<br>%{customdata:.2%} alarmed<extra></extra>",
    colorbar: {
      orientation: "h", x: 1, xanchor: "right", y: -46 / rows.height, yanchor: "top", ypad: 0,
      lenmode: "pixels", len: 280, thickness: 8, outlinewidth: 0,
      tickvals: [-4, -3, -2, -1, 0], ticktext: ["0.01%", "0.1%", "1%", "10%", "100%"],
    },
  };
  const marks = (chosen, row, marker) => ({
    x: chosen.map((event) => at(event.start)), y: chosen.map(() => row), mode: "markers", marker, hoverinfo: "text",
    text: chosen.map((event) => text(event.name + ", " + event.category)),
  });
  const color = events.map((event) => CATEGORY_COLOURS[event.category] || GREY);
  const dot = { size: 5, color: INK, line: { width: 0.5, color: "white" } };
  const ring = { size: 7, color: "white", line: { width: 1.2, color: INK } };
  const found = detectors.map(({ detected }, row) => marks(events.filter((_, i) => detected[i]), row + 1, dot));
  const hidden = detectors.map(({ missedByGrid }, row) => marks(events.filter((_, i) => missedByGrid[i]), row + 1, ring));
  return draw(element, width, [density, marks(events, 0, { size: 9, symbol: "diamond", color }), ...found, ...hidden], {
    height: 24 + rows.height + below, margin: { l: rows.left, b: below }, annotations: rows.annotations, yaxis: rows.axis,
    xaxis: { ...xaxis, showgrid: false },
  });
}

// A rectangle for each label, at its true time. Its outline keeps one of no length visible.
function labelShapes(labels, axis, at) {
  const distinct = new Map(labels.map((label) => [label.join(), label]));
  return [...distinct.values()].map(([start, end, code]) => ({
    type: "rect", x0: at(start), x1: at(end), yref: axis + " domain", y0: 0, y1: 1, layer: "below",
    fillcolor: CODE_COLOURS[code] + "26", line: { width: 1, color: CODE_COLOURS[code] + "99" },
  }));
}

function drawCloseUp(element, width, view, detectors, scorer) {
  let instant = view.first;
  const { at, xaxis } = timeAxis(view.inRows, ...view.range), margins = 104;
  const edges = [instant, ...view.steps.map((step) => (instant += step))].map(at);
  const responses = Object.entries(view.responses), { score, aboutScore, level, movingLevels } = view.responses[scorer];
  const names = responses.map(([position, { verdict }]) => detectors[position].label + ": " + verdict);
  const alarmAxis = "y" + (view.channels.length + 2), rows = rowsOf(names, width, alarmAxis, margins);
  const { label } = detectors[scorer], scoreName = score ? `score of ${label}${aboutScore}` : `${label} has no score`;
  const titles = [...view.channels.map(({ name }) => name), scoreName].map((name) => wrapped(name, width - margins - rows.left + 8));
  const gaps = [...titles.map(({ lines }) => 8 + LINE * lines), 12], heights = [...titles.map(() => 93), rows.height];
  const total = sum(gaps) + sum(heights), traces = [];
  const layout = { height: total + 52, margin: { t: 8, l: Math.max(rows.left, 48) }, shapes: [], annotations: rows.annotations };
  let top = total, count = 0;

  function panel(settings) {
    const [gap, height] = [gaps[count], heights[count++]], suffix = count > 1 ? count : "";
    layout["yaxis" + suffix] = { domain: [(top - gap - height) / total, (top - gap) / total], zeroline: false, ...settings };
    top -= gap + height;
    return "y" + suffix;
  }
  function titledPanel() {
    const title = titles[count], axis = panel({ nticks: 4, automargin: true });
    layout.annotations.push({
      text: title.text, xref: "paper", x: 0, xanchor: "left", yref: axis + " domain", y: 1, yanchor: "bottom",
      align: "left", showarrow: false,
    });
    return axis;
  }
  const steps = (values, yaxis, color) => ({
    x: edges, y: [...values, values.at(-1)], yaxis, mode: "lines", line: { shape: "hv", width: 1, color },
    hovertemplate: "%{x}<br>%{y:.4g}<extra></extra>",
  });

  for (const channel of view.channels) {
    const axis = titledPanel(), band = channel.band ? expand(channel.band) : [null, null], half = band.length / 2;
    traces.push(steps(band.slice(0, half), axis, INK), { ...steps(band.slice(half), axis, INK), fill: "tonexty" });
    layout.shapes.push(...labelShapes(channel.labels, axis, at));
  }
  const scoreAxis = titledPanel();
  traces.push(steps(score ? expand(score) : [null], scoreAxis, ALARM));
  const threshold = {
    name: "threshold", yaxis: scoreAxis, mode: "lines", line: { shape: "hv", width: 1, dash: "dash", color: INK },
    hovertemplate: "threshold %{y:.4g}<extra></extra>",
  };
  if (level !== null) traces.push({ ...threshold, x: [edges[0], edges.at(-1)], y: [level, level] });
  for (const levels of movingLevels) traces.push({ ...steps(expand(levels)), ...threshold });
  panel(rows.axis);
  traces.push({ x: [edges[0]], y: [0], yaxis: alarmAxis, mode: "none", hoverinfo: "skip" });  // An axis needs a trace.
  responses.forEach(([, { alarms, verdict }], row) => {
    const color = verdict.startsWith("missed") ? GREY : ALARM;
    for (const [start, end] of alarms) {
      layout.shapes.push({
        type: "rect", x0: at(start), x1: at(end), yref: alarmAxis, y0: row - rows.bar, y1: row + rows.bar,
        fillcolor: color, line: { width: 1, color },
      });
    }
  });
  layout.shapes.push(...labelShapes(view.channels.flatMap((channel) => channel.labels), alarmAxis, at));
  layout.xaxis = { ...xaxis, anchor: alarmAxis };
  return draw(element, width, traces, layout);
}

// Event F above the false alarms, which lie on a logarithmic axis that has room for 0.
function drawOverTime(element, width, { overTime: { inRows, edges, events, rows }, score }) {
  const { at, xaxis } = timeAxis(inRows, edges[0], edges.at(-1)), legend = legendOf(rows.map(({ label }) => label), width, 312);
  const x = events.map((_, period) => at((edges[period] + edges[period + 1]) / 2));
  const colours = ["#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd", "#8c564b", "#e377c2", "#7f7f7f", "#bcbd22", "#17becf"];
  const traces = rows.flatMap(({ f, falseAlarms }, row) => {
    const marker = { color: colours[row % 10], symbol: ["circle", "square", "diamond"][row % 3] };
    const line = { dash: row < colours.length ? "solid" : "dot" };
    const shared = { x, name: legend.names[row], legendgroup: `${row}`, mode: "lines+markers", marker, line, cliponaxis: false };
    return [
      { ...shared, y: f, customdata: events, hovertemplate: "%{y:.3f} on %{customdata} events" },
      {
        ...shared, y: falseAlarms.map((count) => Math.log10(1 + count)), yaxis: "y2", showlegend: false,
        customdata: falseAlarms, hovertemplate: "%{customdata:,} false alarms",
      },
    ];
  });
  const ticks = [0, 1, 10, 100, 1e3, 1e4, 1e5, 1e6], most = Math.max(...rows.flatMap(({ falseAlarms }) => falseAlarms));
  return draw(element, width, traces, {
    ...legend.layout, xaxis: { ...xaxis, anchor: "y2" },
    yaxis: { title: { text: score }, domain: [0.54, 1], range: [0, 1] },
    yaxis2: {
      title: { text: "false alarms" }, domain: [0, 0.46], range: [0, Math.log10(1 + Math.max(1.5 * most, 10))],
      tickvals: ticks.map((count) => Math.log10(1 + count)), ticktext: ticks.map((count) => count.toLocaleString("en")),
    },
  });
}

function drawPhases(element, width, { phases, score }) {
  const symbols = ["circle", "square", "diamond"];  // Plotly has ten colours.
  const legend = legendOf(phases.rows.map(({ label }) => label), width, 260);
  const traces = phases.rows.map(({ f }, row) => ({
    name: legend.names[row], x: phases.names.map(text), y: f, mode: "lines+markers", marker: { symbol: symbols[row % 3] },
  }));
  return draw(element, width, traces, {
    ...legend.layout, xaxis: { type: "category", automargin: true }, yaxis: { title: { text: score }, rangemode: "tozero" },
  });
}

function drawTraining(element, width, { labels, loss, validation_loss }) {
  const traces = [
    { name: "training", y: loss, line: { color: GREY } },
    { name: "validation", y: validation_loss, line: { color: INK } },
  ];
  const titles = labels.map((label) => wrapped(label, width - 100)), top = 16 + LINE * sum(titles.map(({ lines }) => lines));
  return draw(element, width, traces, {
    height: 230 + top, margin: { t: top }, showlegend: true, legend: { x: 1, xanchor: "right" },
    annotations: [{ text: titles.map((title) => title.text).join("<br>"), xref: "paper", yref: "paper", y: 1, yanchor: "bottom", showarrow: false }],
    xaxis: { title: { text: "epoch" }, dtick: Math.ceil(loss.length / 8) }, yaxis: { title: { text: "loss" }, automargin: true },
  });
}
