// A leaderboard's table "By series", which can be sorted and filtered. Its rows lead to the series.

const FIRST_ROWS = 100, GROUP = 1, MEAN = 3;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

class SeriesList {
  constructor(container, setting, { headings, rows, orders }) {
    Object.assign(this, { container, setting, headings, rows, orders });
    Object.assign(this, { sortedBy: MEAN, isReversed: false, most: FIRST_ROWS, filter: container.querySelector("input") });
    const hasGroups = rows.some(({ cells }) => cells[GROUP] !== rows[0].cells[GROUP]);
    const areInNames = rows.every(({ cells }) => cells[0].startsWith(`${cells[GROUP]}/`));
    this.columns = positions(headings).filter((column) => column !== GROUP || (hasGroups && !areInNames));
    this.filter.oninput = () => this.show();
    container.querySelector(".more").onclick = () => {
      this.most = Infinity;
      this.show();
    };
    this.show();
  }

  named(name) {
    return this.rows.find(({ cells }) => cells[0] === name);
  }

  // Returns the rows that pass the filter, in the chosen order.
  chosen() {
    const words = this.filter.value.toLowerCase().split(/\s+/), order = this.orders[this.sortedBy];
    const passes = ({ cells }) => words.every((word) => `${cells[0]} ${cells[GROUP]}`.toLowerCase().includes(word));
    return (this.isReversed ? order.toReversed() : order).map((row) => this.rows[row]).filter(passes);
  }

  addressOf({ cells, setting }, column = 0) {
    const scorer = column > MEAN ? { scorer: this.headings[column] } : {};
    return "#" + new URLSearchParams(setting ? { setting } : { setting: this.setting, series: cells[0], ...scorer });
  }

  show() {
    const part = (name) => this.container.querySelector(name), chosen = this.chosen(), shown = chosen.slice(0, this.most);
    part(".scroll").replaceChildren(this.table(shown));
    part(".count").textContent = `${shown.length.toLocaleString("en")} of ${this.rows.length.toLocaleString("en")} series`;
    part(".more").hidden = shown.length === chosen.length;
  }

  sortBy(column) {
    [this.sortedBy, this.isReversed] = [column, column === this.sortedBy && !this.isReversed];
    this.show();
    this.container.querySelectorAll(".scroll th button")[this.columns.indexOf(column)].focus({ preventScroll: true });
  }

  table(rows) {
    const { columns } = this;
    const classOf = (column) => ({ className: column === 0 ? "name" : column === GROUP ? "" : "n" });
    const heading = (column) => {
      const button = element("button", { onclick: () => this.sortBy(column) }, this.headings[column]);
      const ariaSort = column !== this.sortedBy ? null : this.isReversed ? "descending" : "ascending";
      return element("th", { ...classOf(column), ariaSort }, button);
    };
    const cell = (row, column) => {
      const leads = column === 0 || (column > MEAN && !row.failed.includes(column)), words = row.cells[column];
      return element("td", classOf(column), leads ? element("a", { href: this.addressOf(row, column) }, words) : words);
    };
    const line = (cells) => element("tr", {}, ...cells);
    const body = element("tbody", {}, ...rows.map((row) => line(columns.map((column) => cell(row, column)))));
    const table = element("table", {}, element("thead", {}, line(columns.map(heading))), body);
    table.dataset.keys = columns.indexOf(MEAN) + 1;
    return table;
  }

  // Fills the page's section for one series with all that is not a figure.
  describe(section, row, { scored, notes, views }) {
    const part = (name) => section.querySelector(name), chosen = this.chosen(), position = chosen.indexOf(row);
    part("h2").textContent = [row.cells[0], row.cells[GROUP] && `(${row.cells[GROUP]})`].join(" ").trim();
    part(".scored").textContent = scored;
    part(".figures").hidden = !views.length;
    part(".notes").replaceChildren(...notes.map((note) => element("p", { className: "warning" }, note)));
    part(".back").href = "#" + new URLSearchParams({ setting: this.setting });
    for (const [link, step] of [[part(".before"), -1], [part(".after"), 1]]) {
      const neighbour = position < 0 ? undefined : chosen[position + step];
      link.hidden = !neighbour;
      if (neighbour) [link.href, link.querySelector("span").textContent] = [this.addressOf(neighbour), neighbour.cells[0]];
    }
    part("th .score").textContent = this.container.dataset.score;
    part("tbody").replaceChildren(...positions(this.headings).slice(MEAN + 1).map((column) => element(
      "tr", {},
      element("td", { className: "name" }, element("span", {}, this.headings[column])),
      element("td", { className: "n" }, row.cells[column]),
    )));
  }
}
