"use strict";

const INK = "#16324f", GREY = "#9aa5b1", ALARM = "#d9730d";
const CATEGORY_COLOURS = { Anomaly: "#d1343a", "Rare Event": "#2a78c2" };
const CODE_COLOURS = [null, "#d1343a", "#2a78c2", GREY, GREY];
const ALARM_SCALE = [[0, "#fbd9a8"], [1, "#9c3f00"]];

// Plotly reads tags in labels, and names come from users' files.
const text = (name) => String(name).replace(/&/g, "&amp;").replace(/</g, "&lt;").replace(/>/g, "&gt;");
const date = (milliseconds) => new Date(milliseconds).toISOString().replace("T", " ").slice(0, -1);
const expand = (packed) => packed.levels.map((level) => (level < 0 ? null : packed.low + packed.step * level));
const positions = (items) => items.map((_, position) => position);

async function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function draw(element, traces, layout) {
  const shared = { font: { family: "system-ui, sans-serif", size: 12 }, margin: { t: 24, r: 16, b: 44, l: 60 }, showlegend: false };
  element.style.height = layout.height + "px";
  const modeBarButtons = [["zoom2d", "pan2d", "resetScale2d", "toImage"]];  // The usual bar offers to upload the figure.
  return Plotly.newPlot(element, traces, { ...shared, ...layout }, { responsive: true, displaylogo: false, modeBarButtons });
}

// An axis with a row for each name, the first on top.
function rows(names) {
  return {
    tickvals: positions(names), ticktext: names.map(text), range: [names.length - 0.5, -0.5],
    automargin: true, fixedrange: true, showgrid: false, zeroline: false,
  };
}

function drawIntervals(element, detectors) {
  const scored = detectors.filter((detector) => detector.f[0] !== null);
  if (!scored.length) return null;
  const reach = (end, sign) => scored.map(({ f }) => Math.max(sign * (f[end] - f[0]), 0));
  const trace = {
    x: scored.map(({ f }) => f[0]), y: positions(scored), mode: "markers", hovertemplate: "%{x:.3f}<extra></extra>",
    marker: { size: 9, color: scored.map(({ chance }) => (chance ? GREY : INK)) },
    error_x: { array: reach(2, 1), arrayminus: reach(1, -1), color: GREY, thickness: 1.5, width: 3 },
  };
  const xaxis = { range: [-0.01, 1.01], title: { text: "event F, with its bootstrap interval" } };
  return draw(element, [trace], { height: 80 + 20 * scored.length, xaxis, yaxis: rows(scored.map(({ label }) => label)) });
}

async function drawTimeline(element, { times, events, detectors }, showEvent) {
  const density = {
    type: "heatmap", x: times.map(date), y0: 1, dy: 1, ygap: 5, zmin: -4, zmax: 0, colorscale: ALARM_SCALE,
    z: detectors.map((detector) => detector.density.map((share) => (share ? Math.log10(share) : null))),
    customdata: detectors.map((detector) => detector.density), hoverongaps: false,
    hovertemplate: "%{x}<br>%{customdata:.2%} alarmed<extra></extra>",
    colorbar: { tickvals: [-4, -3, -2, -1, 0], ticktext: ["0.01%", "0.1%", "1%", "10%", "100%"], thickness: 10, outlinewidth: 0 },
  };
  const marks = (chosen, row, marker) => ({
    x: chosen.map((event) => date(event.start)), y: chosen.map(() => row), mode: "markers", marker, hoverinfo: "text",
    text: chosen.map((event) => text(event.name + ", " + event.category)), customdata: chosen.map((event) => event.name),
  });
  const color = events.map((event) => CATEGORY_COLOURS[event.category] || GREY);
  const found = detectors.map(({ detected }, row) => marks(events.filter((_, i) => detected[i]), row + 1, { size: 4, color: INK }));
  const ring = { size: 7, symbol: "circle-open", color: INK };
  const hidden = detectors.map(({ missedByGrid }, row) => marks(events.filter((_, i) => missedByGrid[i]), row + 1, ring));
  await draw(element, [density, marks(events, 0, { size: 9, symbol: "diamond", color }), ...found, ...hidden], {
    height: 110 + 22 * detectors.length,
    xaxis: { type: "date", range: [date(times[0]), date(times.at(-1))], showgrid: false },
    yaxis: rows(["events", ...detectors.map(({ label }) => label)]),
  });
  element.on("plotly_click", ({ points }) => showEvent(points[0].customdata));
}

// A rectangle for each label, at its true time. Its outline keeps one of no length visible.
function labelShapes(labels, axis) {
  return labels.map(([start, end, code]) => ({
    type: "rect", x0: date(start), x1: date(end), yref: axis + " domain", y0: 0, y1: 1, layer: "below",
    fillcolor: CODE_COLOURS[code], opacity: 0.3, line: { width: 1.5, color: CODE_COLOURS[code] },
  }));
}

// What became of an event, or of a false alarm, under one detector.
function verdict(view, response, detector, events) {
  if (view.owner >= 0) return response.byGrid ? "false only by the grid" : "false alarm";
  if (detector.detected[events.findIndex((event) => event.name === view.name)]) return "found";
  return response.byGrid ? "missed only by the grid" : "missed";
}

function drawCloseUp(element, view, { detectors, events }, scorer) {
  let instant = view.first;
  const edges = [instant, ...view.steps.map((step) => (instant += step))].map(date);
  const responding = Object.keys(view.responses), { score, level, isExcess } = view.responses[scorer];
  const heights = [...view.channels.map(() => 105), 105, 18 * responding.length + 10];
  const total = heights.reduce((sum, height) => sum + height);
  const traces = [], layout = { height: total + 70, shapes: [] };
  let top = total, count = 0;

  function panel(settings) {
    const height = heights[count++], suffix = count > 1 ? count : "";
    layout["yaxis" + suffix] = { domain: [(top - height) / total, (top - 10) / total], automargin: true, zeroline: false, ...settings };
    top -= height;
    return "y" + suffix;
  }
  const titled = (name) => panel({ title: { text: text(name), font: { size: 11 } }, nticks: 4 });
  const steps = (values, yaxis, color) => ({
    x: edges, y: [...values, values.at(-1)], yaxis, mode: "lines", line: { shape: "hv", width: 1, color },
    hovertemplate: "%{x}<br>%{y:.4g}<extra></extra>",
  });

  for (const channel of view.channels) {
    const axis = titled(channel.name), band = expand(channel.band), half = band.length / 2;
    traces.push(steps(band.slice(0, half), axis, INK), { ...steps(band.slice(half), axis, INK), fill: "tonexty" });
    layout.shapes.push(...labelShapes(channel.labels, axis));
  }
  const scoreAxis = titled(score ? (isExcess ? "score - level" : "score") : "no score");
  traces.push(steps(score ? expand(score) : [null], scoreAxis, ALARM));
  if (level !== null) {
    traces.push({ name: "threshold", x: [edges[0], edges.at(-1)], y: [level, level], yaxis: scoreAxis, mode: "lines",
      line: { width: 1, dash: "dash", color: INK }, hovertemplate: "threshold %{y:.4g}<extra></extra>" });
  }
  const names = responding.map((position) =>
    detectors[position].label + ": " + verdict(view, view.responses[position], detectors[position], events));
  const yaxis = panel(rows(names));
  traces.push({ x: [edges[0]], y: [0], yaxis, mode: "none", hoverinfo: "skip" });  // An axis needs a trace.
  responding.forEach((position, row) => {
    for (const [start, end] of view.responses[position].alarms) {
      layout.shapes.push({ type: "rect", x0: date(start), x1: date(end), yref: yaxis, y0: row - 0.35, y1: row + 0.35,
        fillcolor: ALARM, line: { width: 0.5, color: ALARM } });
    }
  });
  layout.shapes.push(...labelShapes(view.channels.flatMap((channel) => channel.labels), yaxis));
  layout.xaxis = { type: "date", anchor: yaxis, range: [edges[0], edges.at(-1)] };
  return draw(element, traces, layout);
}

// Returns a function that shows an event by its name.
async function setUpCloseUps(section, { events, detectors }) {
  const [subject, scorer, figure] = [".subject", ".scorer", ".close-up"].map((name) => section.querySelector(name));
  const views = section.dataset.closeUps ? await unpack(section.dataset.closeUps) : [];
  if (!views.length) {
    section.querySelector(".controls")?.replaceChildren("There is no event and no false alarm.");
    return () => {};
  }
  const categories = new Map(events.map((event) => [event.name, event.category]));
  for (const view of views) {
    const name = view.owner < 0 ? view.name + ", " + categories.get(view.name) : detectors[view.owner].label + ", false alarm " + view.name;
    subject.add(new Option(name + ", " + date(view.span[0]).slice(0, 16)));
  }
  function show() {
    const view = views[subject.selectedIndex], responding = Object.keys(view.responses), before = scorer.value;
    scorer.replaceChildren(...responding.map((position) => new Option(detectors[position].label, position)));
    scorer.value = responding.includes(before) ? before : responding[0];
    return drawCloseUp(figure, view, { detectors, events }, scorer.value);
  }
  function choose(position) {
    subject.selectedIndex = (position + views.length) % views.length;
    return show();
  }
  subject.onchange = scorer.onchange = show;
  section.querySelector(".previous").onclick = () => choose(subject.selectedIndex - 1);
  section.querySelector(".next").onclick = () => choose(subject.selectedIndex + 1);
  await show();
  return (name) => {
    const position = views.findIndex((view) => view.owner < 0 && view.name === name);
    if (position >= 0) choose(position).then(() => figure.scrollIntoView({ behavior: "smooth", block: "nearest" }));
  };
}

function drawPhases(element, table) {
  const [header, ...body] = [...table.rows].map((row) => [...row.cells].map((cell) => cell.textContent));
  const traces = body.map(([label, ...cells]) => ({
    name: text(label), x: header.slice(1).map(text), mode: "lines+markers",
    y: cells.map((cell) => (cell.startsWith("<") ? 0 : parseFloat(cell))),
  }));
  return draw(element, traces, { height: 340, showlegend: true, xaxis: { type: "category" }, yaxis: { title: { text: "event F" }, rangemode: "tozero" } });
}

async function drawTraining(element, detectors) {
  // Detectors that differ only in their threshold share a network.
  const sharing = new Map();
  for (const { label, history } of detectors.filter((detector) => detector.history.loss)) {
    const key = JSON.stringify(history);
    sharing.set(key, [...(sharing.get(key) || []), label]);
  }
  element.hidden = !sharing.size;
  for (const [key, labels] of sharing) {
    const history = JSON.parse(key), figure = element.querySelector(".curves").appendChild(document.createElement("div"));
    const traces = [
      { name: "training", y: history.loss, line: { color: GREY } },
      { name: "validation", y: history.validation_loss, line: { color: INK } },
    ];
    await draw(figure, traces, {
      height: 260, showlegend: true, legend: { x: 1, xanchor: "right" }, title: { text: text(labels.join(", ")), font: { size: 12 } },
      xaxis: { title: { text: "epoch" } }, yaxis: { title: { text: "loss" } },
    });
  }
}

async function drawSection(section) {
  if (!section.dataset.overview) return;  // A leaderboard is drawn already.
  const overview = await unpack(section.dataset.overview), part = (name) => section.querySelector(name);
  if (!overview.detectors.length) return;
  await drawIntervals(part(".intervals"), overview.detectors);
  await drawTimeline(part(".timeline"), overview, await setUpCloseUps(section, overview));
  if (part(".phases")) await drawPhases(part(".phases"), part(".phase-table table"));
  await drawTraining(part(".training"), overview.detectors);
}

async function showSetting() {
  const sections = [...document.querySelectorAll("section")], chosen = sections[setting.selectedIndex];
  for (const section of sections) section.hidden = section !== chosen;
  history.replaceState(null, "", "#" + setting.selectedIndex);
  if (chosen.dataset.state) return;
  chosen.dataset.state = "drawing";
  await drawSection(chosen);
  chosen.dataset.state = "drawn";
}

const setting = document.getElementById("setting");
setting.selectedIndex = Math.min(parseInt(location.hash.slice(1)) || 0, setting.length - 1);
setting.onchange = showSetting;
showSetting();
