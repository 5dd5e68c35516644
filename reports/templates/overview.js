// Filters and sorts the table of findings.
const table = document.getElementById("findings");
if (table) {
  const rows = [...table.tBodies[0].rows];
  const texts = new Map(rows.map((row) => [row, row.textContent.toLowerCase()]));
  const headings = [...table.tHead.rows[0].cells];
  const search = document.getElementById("filter");
  const menus = [...document.querySelectorAll(".filters select")];

  const filter = () => {
    const words = search.value.toLowerCase().split(/\s+/);
    for (const row of rows) {
      const isChosen = menus.every((menu) => !menu.value || row.dataset[menu.name] === menu.value);
      row.hidden = !(isChosen && words.every((word) => texts.get(row).includes(word)));
    }
    document.getElementById("shown").textContent = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
  };
  document.querySelector(".filters").addEventListener("input", filter);
  // On the way back from a finding, the browser has put back what was chosen.
  addEventListener("pageshow", filter);

  for (const count of document.querySelectorAll("a[data-kind]")) {
    count.addEventListener("click", () => {
      search.value = "";
      menus.forEach((menu) => menu.value = count.dataset[menu.name] ?? "");
      filter();
    });
  }

  const collator = new Intl.Collator("en", { numeric: true });
  headings.forEach((heading, column) => heading.addEventListener("click", () => {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    headings.forEach((other) => other.removeAttribute("aria-sort"));
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const keys = new Map(rows.map((row) => [row, row.cells[column].dataset.key ?? row.cells[column].textContent]));
    table.tBodies[0].append(...rows.sort((a, b) => sign * collator.compare(keys.get(a), keys.get(b))));
  }));
}
