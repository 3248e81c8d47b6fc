// Which close-up and whose score an address names, and the menus that choose them.

const KINDS = ["event", "false_alarm", "span"], BUCKETS_AROUND_A_CLICK = 15;

// Returns the `view` and the `scorer` that the address names. What this report lacks is added to `missing`.
function chooseCloseUp(place, views, labels, usual, missing) {
  const kind = KINDS.find((each) => place.has(each)), label = place.get("scorer"), wanted = labels.indexOf(label);
  const isNamed = (view) => view.kind === kind && view.name === place.get(kind) && [null, wanted].includes(view.owner);
  let view = kind ? views.find(isNamed) : usual;
  if (label !== null && wanted < 0) missing.push(`scorer “${label}”`);
  if (!view) missing.push(`${kind.replace("_", " ")} “${place.get(kind)}”`);
  view ??= usual;
  const [first, last] = view.range, at = Number(place.get("at") ?? NaN), reach = BUCKETS_AROUND_A_CLICK * Math.max(...view.steps);
  const range = first <= at && at <= last ? [Math.max(at - reach, first), Math.min(at + reach, last)] : view.range;
  return { view, range, scorer: wanted in view.responses ? wanted : Number(Object.keys(view.responses)[0]) };
}

// An event's line in the menu begins with what the scorer made of it. Chance baselines are not counted among its finders.
function menuText({ kind, title, responses }, scorer, detectors) {
  if (kind !== "event" || !responses[scorer]) return title;
  const verdicts = Object.keys(responses).filter((each) => !detectors[each].chance).map((each) => responses[each].verdict);
  const finders = verdicts.filter((verdict) => verdict === "found").length;
  const others = verdicts.length > 1 ? `; ${finders} of ${verdicts.length} detectors found it` : "";
  return `${responses[scorer].verdict === "found" ? "found" : "MISSED"}: ${title}${others}`;
}

// `choose` is called with another view and its scorer.
function setControls({ section, views, view, range, scorer }, detectors, choose) {
  const part = (name) => section.querySelector(name), subjects = part(".subject"), scorers = part(".scorer");
  subjects.replaceChildren(...views.map((each) => new Option(menuText(each, scorer, detectors))));
  subjects.selectedIndex = views.indexOf(view);
  scorers.replaceChildren(...Object.keys(view.responses).map((position) => new Option(detectors[position].label, position)));
  scorers.value = scorer;
  [subjects, scorers].forEach(showChoice);
  part(".shown").textContent = view.title;
  part(".no-close-up").hidden = range === view.range;

  const step = (by) => choose({ view: views.at((subjects.selectedIndex + by) % views.length), scorer });
  subjects.onchange = () => step(0);
  part(".previous").onclick = () => step(-1);
  part(".next").onclick = () => step(1);
  scorers.onchange = () => choose({ view, scorer: Number(scorers.value) });
}
