// The address says what the page shows, by name: #setting=NAME&series=NAME&event=NAME&scorer=LABEL, with
// false_alarm=NUMBER or span=all in place of the event. Controls only change the address, so Back, a reload and a link
// all take one path.

const setting = document.getElementById("setting"), lost = document.getElementById("lost");
const seriesSection = document.getElementById("series"), sections = [...document.querySelectorAll("section")];
let shown = null, isPrinting = false, addressFromMenus = null;

// Shows another close-up of what is shown. A false alarm has its own scorer. Without a view, the whole span is shown `at` a time.
function goTo({ view, at, scorer }, isFromMenus = false) {
  const { kind, name, owner } = view ?? shown.views[0], { label } = shown.overview.detectors[owner ?? scorer ?? shown.scorer];
  const address = "#" + new URLSearchParams({ ...shown.home, [kind]: name, scorer: label, ...(view ? {} : { at }) });
  addressFromMenus = isFromMenus ? address : null;
  if (address !== location.hash) location.hash = address;
  else if (!isFromMenus) shown.section.querySelector(".close-ups").scrollIntoView({ block: "nearest" });
}

// Draws whatever is not yet drawn as it should be. Every drawing starts at once, since printing does not wait.
function drawShown() {
  const { section, home, overview, views, view, range, scorer } = shown, drawings = [];
  if (!overview?.detectors.length) return null;
  const width = isPrinting ? PRINTED_WIDTH : section.clientWidth, whose = JSON.stringify(home);
  function update(figure, state, drawing) {
    if (!figure || figure.dataset.drawn === whose + state) return;
    figure.dataset.drawn = whose + state;
    drawings.push(drawing(figure));
  }
  const part = (name) => section.querySelector(name);
  update(part(".intervals"), width, (figure) => drawIntervals(figure, width, overview));
  update(part(".timeline"), width, (figure) => drawTimeline(figure, width, overview));
  if (view) {
    const state = [width, views.indexOf(view), range, scorer].join();
    update(part(".close-up"), state, (figure) => drawCloseUp(figure, width, { ...view, range }, overview.detectors, scorer));
  }
  update(part(".over-time"), width, (figure) => drawOverTime(figure, width, overview));
  update(part(".phases"), width, (figure) => drawPhases(figure, width, overview));
  section.querySelectorAll(".training").forEach((each, position) => {
    const own = isPrinting ? PRINTED_WIDTH / 2 : each.clientWidth;
    update(each, own, (figure) => drawTraining(figure, own, overview.training[position]));
  });
  return Promise.all(drawings);
}

// Returns the section that an address names, with its numbers, and as `home` the part of the address that leads there.
async function contentAt(place, missing) {
  let section = sections.find((each) => each.dataset.name === place.get("setting"));
  if (!section && place.has("setting")) missing.push(`setting “${place.get("setting")}”`);
  section ??= sections[0];
  const content = { section, home: { setting: section.dataset.name }, ...await numbersOf(section) }, series = place.get("series");
  if (series === null || missing.length) return content;
  const row = content.list?.named(series), file = row?.file && `${seriesSection.dataset.folder}/${row.file}`;
  const numbers = file && (file === shown?.file ? shown.numbers : await numbersIn(file));
  if (numbers) return { section: seriesSection, home: { ...content.home, series }, board: content, row, file, numbers, ...numbers };
  missing.push(`series “${series}”${file ? ` (its file ${file} is not beside this page)` : ""}`);
  return content;
}

// Another setting opens at the part that was being read, and a link to a close-up opens at that close-up.
function scrollAfterMove(from, place, remembered) {
  const { section, view } = shown, isElsewhere = JSON.stringify(from?.home) !== JSON.stringify(shown.home);
  const heading = from?.board?.section === section ? "By series" : shown.board ? null : from?.heading;
  if (location.hash === addressFromMenus) addressFromMenus = null;
  else if (remembered) scrollToPlace(section, remembered);
  else if (view && KINDS.some((kind) => place.has(kind))) {
    section.querySelector(".close-ups").scrollIntoView({ block: isElsewhere ? "start" : "nearest" });
  } else if (isElsewhere) scrollToPlace(section, { heading, offset: 0 });
}

async function followAddress() {
  const address = location.hash, place = new URLSearchParams(address.slice(1)), remembered = history.state, missing = [];
  const from = shown && { ...shown, ...readingPlace(shown.section) };
  for (const each of sections) delete each.dataset.state;
  const content = await contentAt(place, missing), { section, home, overview, views, board } = content;
  if (overview?.detectors.length) await startPlotly();
  if (address !== location.hash) return;  // The reader has moved on meanwhile.

  for (const each of sections) each.hidden = each !== section;
  setting.value = home.setting;
  showChoice(setting);
  measureHeader();
  if (board) board.list.describe(section, content.row, content.numbers);
  const labels = overview?.detectors.map(({ label }) => label), usual = views[board ? 0 : 1] ?? views[0];
  const wanted = missing.length ? new URLSearchParams() : place;
  shown = { ...content, ...(usual && chooseCloseUp(wanted, views, labels, usual, missing)) };
  if (usual) setControls(shown, overview.detectors, (choice) => goTo(choice, true));
  lost.hidden = !missing.length;
  lost.textContent = `The address names the ${missing.join(" and the ")}, which this report does not have.`;
  await drawShown();
  if (address !== location.hash) return;
  if (missing.length) scrollTo(0, 0);
  else scrollAfterMove(from, place, remembered);
  section.dataset.state = "drawn";
}

function setPrinting(value) {
  isPrinting = value;
  for (const details of document.querySelectorAll("details")) {
    if (value) details.dataset.wasOpen ??= details.open;
    details.open = value || details.dataset.wasOpen === "true";
    if (!value) delete details.dataset.wasOpen;
  }
  removePrintedTables();
  if (value && shown) addPrintedTables(shown.section);
  if (shown) drawShown();
}

for (const timeline of document.querySelectorAll(".timeline")) {
  onTimelineClick(timeline, () => shown, (choice) => shown.view && goTo(choice));
}
setting.onchange = () => (location.hash = new URLSearchParams({ setting: setting.value }));
history.scrollRestoration = "manual";  // The browser would restore a pixel offset before the figures have their heights.
addEventListener("scrollend", () => shown?.section.dataset.state && history.replaceState(readingPlace(shown.section), ""));
addEventListener("hashchange", followAddress);
addEventListener("resize", () => shown && drawShown());
addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
followAddress();
