// The address says what the page shows, by name: #setting=NAME&event=NAME&scorer=LABEL, or false_alarm=NUMBER for the
// event. Controls only change the address, so Back, a reload and a link all take one path.

const PRINTED_WIDTH = 690;  // In pixels. It fits both A4 and Letter.
const setting = document.getElementById("setting"), lost = document.getElementById("lost");
const sections = [...document.querySelectorAll("section")], unpacked = new Map();
let shown = null, isPrinting = false;

async function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

// Returns a section's overview and close-ups. A leaderboard has neither.
async function numbersOf(section) {
  if (!unpacked.has(section)) {
    const { overview, closeUps } = section.dataset;
    const numbers = { overview: overview ? await unpack(overview) : null, views: closeUps ? await unpack(closeUps) : [] };
    unpacked.set(section, numbers);
  }
  return unpacked.get(section);
}

function addressOf(section, view, scorerLabel) {
  const place = { setting: section.dataset.name };
  if (view) Object.assign(place, { [view.owner < 0 ? "event" : "false_alarm"]: view.name, scorer: scorerLabel });
  return "#" + new URLSearchParams(place);
}

// Returns the close-up and the scorer that the address names. What this report lacks is added to `missing`.
function chooseCloseUp(place, views, labels, missing) {
  const [event, alarm, label] = ["event", "false_alarm", "scorer"].map((key) => place.get(key));
  const wanted = labels.indexOf(label);
  let view = views[0];
  if (event !== null) view = views.find((each) => each.owner < 0 && each.name === event);
  else if (alarm !== null) view = views.find((each) => wanted >= 0 && each.owner === wanted && each.name === alarm);
  if (label !== null && wanted < 0) missing.push(`scorer “${label}”`);
  if (!view) missing.push(event !== null ? `event “${event}”` : `false alarm “${alarm}”`);
  view ??= views[0];
  return { view, scorer: wanted in view.responses ? wanted : Number(Object.keys(view.responses)[0]) };
}

function setControls({ section, views, view, scorer }, labels) {
  const part = (name) => section.querySelector(name), subjects = part(".subject"), scorers = part(".scorer");
  if (!subjects.length) subjects.replaceChildren(...views.map(({ title }) => new Option(title)));
  subjects.selectedIndex = views.indexOf(view);
  scorers.replaceChildren(...Object.keys(view.responses).map((position) => new Option(labels[position], position)));
  scorers.value = scorer;
  part(".shown").textContent = view.title;

  const step = (by) => views.at((subjects.selectedIndex + by) % views.length);
  subjects.onchange = () => goTo(step(0));
  part(".previous").onclick = () => goTo(step(-1));
  part(".next").onclick = () => goTo(step(1));
  scorers.onchange = () => (location.hash = addressOf(section, view, labels[scorers.value]));
}

// Shows another close-up of this setting. An event keeps the scorer, and a false alarm has its own.
function goTo(view) {
  const scorer = view.owner < 0 ? shown.scorer : view.owner;
  location.hash = addressOf(shown.section, view, shown.overview.detectors[scorer].label);
}

function goToClickedEvent({ points }) {
  const view = shown.views.find((each) => each.owner < 0 && each.name === points[0].customdata);
  if (!view) return;
  goTo(view);
  shown.section.querySelector(".close-up").scrollIntoView({ behavior: "smooth", block: "nearest" });
}

// Draws whatever is not yet drawn as it should be. Every drawing starts at once, since printing does not wait.
function drawShown() {
  const { section, overview, view, scorer } = shown, drawings = [];
  if (!overview?.detectors.length) return null;
  const width = isPrinting ? PRINTED_WIDTH : section.clientWidth;
  function update(element, state, drawing) {
    if (!element || element.dataset.drawn === state) return;
    element.dataset.drawn = state;
    drawings.push(drawing(element));
  }
  const part = (name) => section.querySelector(name), timeline = part(".timeline"), isNew = !timeline.dataset.drawn;
  update(part(".intervals"), `${width}`, (element) => drawIntervals(element, width, overview));
  update(timeline, `${width}`, (element) => drawTimeline(element, width, overview));
  if (isNew) timeline.on("plotly_click", goToClickedEvent);
  if (view) {
    const state = `${width} ${shown.views.indexOf(view)} ${scorer}`;
    update(part(".close-up"), state, (element) => drawCloseUp(element, width, view, overview.detectors, scorer));
  }
  update(part(".over-time"), `${width}`, (element) => drawOverTime(element, width, overview));
  update(part(".phases"), `${width}`, (element) => drawPhases(element, width, overview));
  section.querySelectorAll(".training").forEach((figure, position) => {
    const own = isPrinting ? PRINTED_WIDTH / 2 : figure.clientWidth;
    update(figure, `${own}`, (element) => drawTraining(element, own, overview.training[position]));
  });
  return Promise.all(drawings);
}

async function followAddress() {
  const address = location.hash, missing = [];
  let place = new URLSearchParams(address.slice(1));
  let section = sections.find((each) => each.dataset.name === place.get("setting"));
  if (!section && place.has("setting")) missing.push(`setting “${place.get("setting")}”`);
  if (!section) [section, place] = [sections[0], new URLSearchParams()];
  section.dataset.state = "drawing";
  const { overview, views } = await numbersOf(section);
  if (address !== location.hash) return;  // The reader has moved on meanwhile.

  for (const each of sections) each.hidden = each !== section;
  setting.value = section.dataset.name;
  const labels = overview?.detectors.map(({ label }) => label) ?? [];
  shown = { section, overview, views, ...(views.length ? chooseCloseUp(place, views, labels, missing) : {}) };
  if (views.length) setControls(shown, labels);
  else section.querySelector(".controls")?.replaceChildren("There is no event and no false alarm.");
  lost.hidden = !missing.length;
  lost.textContent = `The address names the ${missing.join(" and the ")}, which this report does not have.`;
  if (!missing.length) history.replaceState(null, "", addressOf(section, shown.view, labels[shown.scorer]));
  await drawShown();
  section.dataset.state = "drawn";
}

function setPrinting(value) {
  isPrinting = value;
  for (const details of document.querySelectorAll("details")) {
    if (value) details.dataset.wasOpen ??= details.open;
    details.open = value || details.dataset.wasOpen === "true";
    if (!value) delete details.dataset.wasOpen;
  }
  if (shown) drawShown();
}

setting.onchange = () => (location.hash = new URLSearchParams({ setting: setting.value }));
addEventListener("hashchange", followAddress);
addEventListener("resize", () => shown && drawShown());
addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
followAddress();
