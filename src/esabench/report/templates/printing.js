// Paper cannot scroll, so it gets a copy of each table, in as few parts as fit a sheet.

const PRINTED_WIDTH = 690;  // In pixels. It fits both A4 and Letter.

// Returns the columns of each part. Each begins with the `keys` that name a row. A group stays together if it fits.
function columnsOfParts(widths, groups, keys) {
  const names = positions(widths).slice(0, keys), parts = [[...names]];
  const fits = (columns) => sum(columns.map((column) => widths[column])) <= PRINTED_WIDTH;
  for (const group of Map.groupBy(positions(widths).slice(keys), (column) => groups[column] ?? column).values()) {
    for (const unit of fits([...names, ...group]) ? [group] : group.map((column) => [column])) {
      if (parts.at(-1).length > keys && !fits([...parts.at(-1), ...unit])) parts.push([...names]);
      parts.at(-1).push(...unit);
    }
  }
  return parts;
}

function withColumns(table, columns) {
  const part = table.cloneNode(true);
  for (const row of part.rows) row.replaceChildren(...columns.map((column) => row.cells[column]));
  return part;
}

function addPrintedTables(section) {
  for (const box of section.querySelectorAll(".scroll")) {
    const table = box.querySelector("table").cloneNode(true), headings = [...table.rows[0].cells];
    for (const heading of headings) heading.textContent = heading.textContent;  // The next sheet would not repeat a button.
    const copy = element("div", { className: "printed measured" }, table);
    box.after(copy);
    const widths = headings.map((heading) => heading.getBoundingClientRect().width);
    const parts = columnsOfParts(widths, headings.map((heading) => heading.dataset.group), Number(table.dataset.keys ?? 1));
    copy.replaceChildren(...parts.map((columns) => withColumns(table, columns)));
    copy.classList.remove("measured");
  }
}

function removePrintedTables() {
  for (const copy of document.querySelectorAll(".printed")) copy.remove();
}
