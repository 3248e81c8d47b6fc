// What a click or a tap on the timeline means. Plotly's own click event reports the point that was last hovered over,
// which on a touch screen is another one, and it fires twice for a tap.

const REACH = 20, MARK_RADIUS = 3, LONGEST_MOVE = 8;  // In pixels.

// Calls `choose` with what was clicked: a `view` or the time `at` which an alarm without one lies, and the row's `scorer`.
function onTimelineClick(timeline, numbers, choose) {
  const isOnPlot = ({ target }) => target.matches(".nsewdrag");
  timeline.addEventListener("pointerdown", (down) => {
    if (!isOnPlot(down) || down.button) return;
    const area = down.target.getBoundingClientRect(), gesture = new AbortController(), { signal } = gesture;
    addEventListener("pointercancel", () => gesture.abort(), { signal });
    addEventListener("pointerup", (up) => {
      gesture.abort();
      if (Math.hypot(up.clientX - down.clientX, up.clientY - down.clientY) > LONGEST_MOVE) return;
      const { xaxis, yaxis } = timeline._fullLayout, { overview, views } = numbers();
      const row = Math.min(Math.max(Math.round(yaxis.p2l(down.clientY - area.top)), 0), overview.detectors.length);
      const distance = ({ span: [start, end], bonus }) => {
        const x = down.clientX - area.left;
        return Math.max(xaxis.l2p(start) - x, x - xaxis.l2p(end), 0) - bonus;
      };
      const targets = row ? targetsOfEntry(overview, views, row - 1) : marksOfEvents(overview, views);
      const nearest = targets.reduce((best, each) => (distance(each) < distance(best) ? each : best), targets[0]);
      if (nearest && distance(nearest) <= REACH) choose({ ...nearest, scorer: row ? row - 1 : null });
    }, { signal });
  });
  // The click that follows a tap would land on whatever has scrolled under the finger meanwhile.
  timeline.addEventListener("touchend", (end) => isOnPlot(end) && end.cancelable && end.preventDefault(), true);
}

// A target has a `span` of time, and a `bonus` in pixels by which it counts as nearer.
function marksOfEvents({ events }, views) {
  const byName = new Map(views.filter(({ kind }) => kind === "event").map((view) => [view.name, view]));
  return events.map(({ name, start }) => ({ view: byName.get(name), at: start, span: [start, start], bonus: MARK_RADIUS }));
}

function targetsOfEntry(overview, views, entry) {
  const { times, events, detectors } = overview, { density, detected, missedByGrid } = detectors[entry];
  const meet = (one, other) => one[0] <= other[1] && other[0] <= one[1];
  const marks = marksOfEvents(overview, views), isMarked = (event) => detected[event] || missedByGrid[event];
  const hits = marks.flatMap(({ view }, event) => {
    const own = view?.responses[entry]?.alarms.filter((span) => meet(span, [events[event].start, events[event].end]));
    return (own ?? []).map((span) => ({ view, span, bonus: 0 }));
  });
  const falseAlarms = views.filter(({ owner }) => owner === entry).map((view) => ({ view, span: view.subject, bonus: 0 }));
  const alarms = [...falseAlarms, ...hits];
  const others = positions(density).filter((bucket) => density[bucket]).map((bucket) => times.slice(bucket, bucket + 2))
    .filter((bucket) => !alarms.some(({ span }) => meet(span, bucket)))
    .map((span) => ({ at: (span[0] + span[1]) / 2, span, bonus: 0 }));
  // A missed event has no mark in this row, so an alarm beside it comes first.
  return [...alarms, ...others, ...marks.map((mark, event) => (isMarked(event) ? mark : { ...mark, bonus: -MARK_RADIUS }))];
}
