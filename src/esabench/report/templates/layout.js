// What the style sheet cannot do alone: menus whose text wraps, and the places of whatever stays in view.

// A closed <select> cuts a long text off. So it lies, unseen, over a label that shows its choice.
function showChoice(select) {
  select.previousElementSibling.textContent = select.selectedOptions[0]?.text ?? "";
}

// Each column that names a table's rows stays in view beside the one before it.
const pinNames = new ResizeObserver((changes) => {
  for (const { target: table } of changes) {
    const widths = [...table.querySelectorAll("th.name")].map((heading) => heading.getBoundingClientRect().width);
    widths.forEach((_, column) => table.style.setProperty(`--left-${column}`, `${sum(widths.slice(0, column))}px`));
  }
});
for (const table of document.querySelectorAll(".scroll table")) pinNames.observe(table);

const header = document.querySelector("header");
const measureHeader = () => document.documentElement.style.setProperty("--header", `${header.offsetHeight}px`);
new ResizeObserver(measureHeader).observe(header);

// Returns the `heading` of the part of a section that is being read, and the `offset` of the window below it.
function readingPlace(section) {
  const below = (heading) => header.offsetHeight - heading.getBoundingClientRect().top;
  const heading = [...section.querySelectorAll("h3")].findLast((each) => each.offsetHeight && below(each) > -innerHeight / 4);
  return heading && scrollY ? { heading: heading.textContent, offset: below(heading) } : { offset: scrollY };
}

// Scrolls to a reading place. If the section has no such heading, the offset counts from the top of the page.
function scrollToPlace(section, { heading, offset }) {
  const found = [...section.querySelectorAll("h3")].find((each) => each.textContent === heading);
  scrollTo(0, offset + (found ? scrollY + found.getBoundingClientRect().top - header.offsetHeight : 0));
}
