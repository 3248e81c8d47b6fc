"use strict";
// Each function here draws one figure into an element, at a given width in pixels.

const INK = "#16324f", GREY = "#9aa5b1", ALARM = "#d9730d";
const CATEGORY_COLOURS = { Anomaly: "#d1343a", "Rare Event": "#2a78c2" };
const CODE_COLOURS = [null, "#d1343a", "#2a78c2", GREY, GREY];
const ALARM_SCALE = [[0, "#f7c88b"], [1, "#9c3f00"]];
const NARROW = 600, PIXELS_IN_A_CHARACTER = 7, PIXELS_IN_A_BIN = 2;

// Plotly reads tags in labels, and names come from users' files.
const text = (name) => String(name).replace(/&/g, "&amp;").replace(/</g, "&lt;").replace(/>/g, "&gt;");
const date = (milliseconds) => new Date(milliseconds).toISOString().replace("T", " ").slice(0, -1);
const expand = (packed) => packed.levels.map((level) => (level < 0 ? null : packed.low + packed.step * level));
const positions = (items) => items.map((_, position) => position);
const sum = (values) => values.reduce((total, value) => total + value, 0);

function draw(element, width, traces, layout) {
  const isNarrow = width < NARROW;
  const shared = { width, font: { family: "system-ui, sans-serif", size: 12 }, showlegend: false };
  const margin = { t: 24, r: 16, b: 44, l: 60, ...layout.margin };
  const dragmode = isNarrow ? false : "zoom";  // On a phone, a drag scrolls the page.
  const modeBarButtons = [["zoom2d", "pan2d", "resetScale2d", "toImage"]];  // The usual bar offers to upload the figure.
  const config = { displaylogo: false, modeBarButtons, displayModeBar: isNarrow ? false : "hover" };
  return Plotly.react(element, traces, { ...shared, ...layout, margin, dragmode }, config);
}

// A row for each name, the first on top. The names stand beside their rows, or above them where that takes too much room.
function rowsOf(names, width, axisName = "y") {
  const needed = 14 + PIXELS_IN_A_CHARACTER * Math.max(...names.map((name) => name.length));
  const areAbove = width < NARROW || needed > 0.42 * width;
  const axis = { range: [names.length - 0.5, areAbove ? -0.8 : -0.5], fixedrange: true, showgrid: false, zeroline: false };
  if (!areAbove) {
    const ticks = { tickvals: positions(names), ticktext: names.map(text) };
    return { axis: { ...axis, ...ticks }, annotations: [], left: needed, pitch: 21, bar: 0.35 };
  }
  const annotations = names.map((name, row) => ({
    text: text(name), xref: "paper", x: 0, xanchor: "left", yref: axisName, y: row - 0.18, yanchor: "bottom",
    showarrow: false, borderpad: 0, font: { size: 11 },
  }));
  return { axis: { ...axis, showticklabels: false }, annotations, left: 8, pitch: 32, bar: 0.18 };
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
  const rows = rowsOf(scored.map(({ label }) => label), width);
  return draw(element, width, [trace], {
    height: 80 + rows.pitch * scored.length, margin: { l: rows.left }, annotations: rows.annotations, yaxis: rows.axis,
    xaxis: { range: axis.range ?? undefined, zeroline: false, title: { text: text(axis.title) } },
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

function drawTimeline(element, width, { times, events, detectors }) {
  const rows = rowsOf(["events", ...detectors.map(({ label }) => label)], width);
  const { edges, shares } = binned(times, detectors, width - rows.left - 16);
  const height = 130 + rows.pitch * (detectors.length + 1), below = 92;
  const density = {
    type: "heatmap", x: edges.map(date), y0: 1, dy: 1, ygap: rows.pitch * (1 - 2 * rows.bar), zmin: -4, zmax: 0,
    z: shares.map((row) => row.map((share) => (share ? Math.log10(share) : null))), colorscale: ALARM_SCALE,
    customdata: shares, hoverongaps: false, hovertemplate: "%{x}<br>%{customdata:.2%} alarmed<extra></extra>",
    colorbar: {
      orientation: "h", x: 1, xanchor: "right", y: -42 / (height - below - 24), yanchor: "top", ypad: 0,
      lenmode: "pixels", len: 280, thickness: 8, outlinewidth: 0,
      tickvals: [-4, -3, -2, -1, 0], ticktext: ["0.01%", "0.1%", "1%", "10%", "100%"],
    },
  };
  const marks = (chosen, row, marker) => ({
    x: chosen.map((event) => date(event.start)), y: chosen.map(() => row), mode: "markers", marker, hoverinfo: "text",
    text: chosen.map((event) => text(event.name + ", " + event.category)), customdata: chosen.map((event) => event.name),
  });
  const color = events.map((event) => CATEGORY_COLOURS[event.category] || GREY);
  const dot = { size: 5, color: INK, line: { width: 0.5, color: "white" } };
  const ring = { size: 7, color: "white", line: { width: 1.2, color: INK } };
  const found = detectors.map(({ detected }, row) => marks(events.filter((_, i) => detected[i]), row + 1, dot));
  const hidden = detectors.map(({ missedByGrid }, row) => marks(events.filter((_, i) => missedByGrid[i]), row + 1, ring));
  return draw(element, width, [density, marks(events, 0, { size: 9, symbol: "diamond", color }), ...found, ...hidden], {
    height, margin: { l: rows.left, b: below }, annotations: rows.annotations, yaxis: rows.axis,
    xaxis: { type: "date", range: [date(times[0]), date(times.at(-1))], showgrid: false, tickangle: 0 },
  });
}

// A rectangle for each label, at its true time. Its outline keeps one of no length visible.
function labelShapes(labels, axis) {
  const distinct = new Map(labels.map((label) => [label.join(), label]));
  return [...distinct.values()].map(([start, end, code]) => ({
    type: "rect", x0: date(start), x1: date(end), yref: axis + " domain", y0: 0, y1: 1, layer: "below",
    fillcolor: CODE_COLOURS[code] + "26", line: { width: 1, color: CODE_COLOURS[code] + "99" },
  }));
}

function drawCloseUp(element, width, view, detectors, scorer) {
  let instant = view.first;
  const edges = [instant, ...view.steps.map((step) => (instant += step))].map(date);
  const responses = Object.entries(view.responses), { score, level, isExcess } = view.responses[scorer];
  const names = responses.map(([position, { verdict }]) => detectors[position].label + ": " + verdict);
  const alarmAxis = "y" + (view.channels.length + 2), rows = rowsOf(names, width, alarmAxis);
  const heights = [...view.channels.map(() => 115), 115, (rows.pitch - 2) * responses.length + 26];
  const total = sum(heights), traces = [];
  const layout = { height: total + 60, margin: { t: 8, l: Math.max(rows.left, 48) }, shapes: [], annotations: rows.annotations };
  let top = total, count = 0;

  function panel(settings) {
    const height = heights[count++], suffix = count > 1 ? count : "";
    layout["yaxis" + suffix] = { domain: [(top - height) / total, (top - 22) / total], zeroline: false, ...settings };
    top -= height;
    return "y" + suffix;
  }
  function titled(name) {
    const axis = panel({ nticks: 4, automargin: true });
    layout.annotations.push({
      text: text(name), xref: "paper", x: 0, xanchor: "left", yref: axis + " domain", y: 1, yanchor: "bottom", showarrow: false,
    });
    return axis;
  }
  const steps = (values, yaxis, color) => ({
    x: edges, y: [...values, values.at(-1)], yaxis, mode: "lines", line: { shape: "hv", width: 1, color },
    hovertemplate: "%{x}<br>%{y:.4g}<extra></extra>",
  });

  for (const channel of view.channels) {
    const axis = titled(channel.name), band = channel.band ? expand(channel.band) : [null, null], half = band.length / 2;
    traces.push(steps(band.slice(0, half), axis, INK), { ...steps(band.slice(half), axis, INK), fill: "tonexty" });
    layout.shapes.push(...labelShapes(channel.labels, axis));
  }
  const label = detectors[scorer].label;
  const scoreAxis = titled(score ? `score of ${label}${isExcess ? ", less its threshold" : ""}` : `${label} has no score`);
  traces.push(steps(score ? expand(score) : [null], scoreAxis, ALARM));
  if (level !== null) {
    traces.push({
      name: "threshold", x: [edges[0], edges.at(-1)], y: [level, level], yaxis: scoreAxis, mode: "lines",
      line: { width: 1, dash: "dash", color: INK }, hovertemplate: "threshold %{y:.4g}<extra></extra>",
    });
  }
  panel(rows.axis);
  traces.push({ x: [edges[0]], y: [0], yaxis: alarmAxis, mode: "none", hoverinfo: "skip" });  // An axis needs a trace.
  responses.forEach(([, { alarms, verdict }], row) => {
    const color = verdict.startsWith("missed") ? GREY : ALARM;
    for (const [start, end] of alarms) {
      layout.shapes.push({
        type: "rect", x0: date(start), x1: date(end), yref: alarmAxis, y0: row - rows.bar, y1: row + rows.bar,
        fillcolor: color, line: { width: 1, color },
      });
    }
  });
  layout.shapes.push(...labelShapes(view.channels.flatMap((channel) => channel.labels), alarmAxis));
  layout.xaxis = { type: "date", anchor: alarmAxis, range: view.range.map(date), tickangle: 0 };
  return draw(element, width, traces, layout);
}

// Event F above the false alarms, which lie on a logarithmic axis that has room for 0.
function drawOverTime(element, width, { overTime: { edges, events, rows }, score }) {
  const x = events.map((_, period) => date((edges[period] + edges[period + 1]) / 2));
  const colours = ["#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd", "#8c564b", "#e377c2", "#7f7f7f", "#bcbd22", "#17becf"];
  const traces = rows.flatMap(({ label, f, falseAlarms }, row) => {
    const marker = { color: colours[row % 10], symbol: ["circle", "square", "diamond"][row % 3] };
    const shared = { x, name: text(label), legendgroup: `${row}`, mode: "lines+markers", marker, cliponaxis: false };
    return [
      { ...shared, y: f, customdata: events, hovertemplate: "%{y:.3f} on %{customdata} events" },
      {
        ...shared, y: falseAlarms.map((count) => Math.log10(1 + count)), yaxis: "y2", showlegend: false,
        customdata: falseAlarms, hovertemplate: "%{customdata:,} false alarms",
      },
    ];
  });
  const ticks = [0, 1, 10, 100, 1e3, 1e4, 1e5, 1e6], isNarrow = width < NARROW;
  return draw(element, width, traces, {
    height: isNarrow ? 400 + 20 * rows.length : Math.max(380, 80 + 22 * rows.length),
    showlegend: true, legend: { tracegroupgap: 0, ...(isNarrow ? { x: 0, y: -0.2, yanchor: "top" } : {}) },
    xaxis: { type: "date", anchor: "y2", range: [edges[0], edges.at(-1)].map(date), tickangle: 0 },
    yaxis: { title: { text: score }, domain: [0.54, 1], range: [0, 1] },
    yaxis2: {
      title: { text: "false alarms" }, domain: [0, 0.46], rangemode: "nonnegative",
      tickvals: ticks.map((count) => Math.log10(1 + count)), ticktext: ticks.map((count) => count.toLocaleString("en")),
    },
  });
}

function drawPhases(element, width, { phases, score }) {
  const symbols = ["circle", "square", "diamond"];  // Plotly has ten colours.
  const traces = phases.rows.map(({ label, f }, row) => ({
    name: text(label), x: phases.names.map(text), y: f, mode: "lines+markers", marker: { symbol: symbols[row % 3] },
  }));
  const isNarrow = width < NARROW;
  return draw(element, width, traces, {
    height: isNarrow ? 320 + 20 * traces.length : Math.max(340, 80 + 20 * traces.length),
    showlegend: true, legend: isNarrow ? { x: 0, y: -0.2, yanchor: "top" } : {},
    xaxis: { type: "category" }, yaxis: { title: { text: score }, rangemode: "tozero" },
  });
}

function drawTraining(element, width, { labels, loss, validation_loss }) {
  const traces = [
    { name: "training", y: loss, line: { color: GREY } },
    { name: "validation", y: validation_loss, line: { color: INK } },
  ];
  const top = 16 + 16 * labels.length;
  return draw(element, width, traces, {
    height: 230 + top, margin: { t: top }, showlegend: true, legend: { x: 1, xanchor: "right" },
    annotations: [{ text: labels.map(text).join("<br>"), xref: "paper", yref: "paper", y: 1, yanchor: "bottom", showarrow: false }],
    xaxis: { title: { text: "epoch" }, dtick: Math.ceil(loss.length / 8) }, yaxis: { title: { text: "loss" }, automargin: true },
  });
}
