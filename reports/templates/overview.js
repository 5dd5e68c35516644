// Filters and sorts the table of findings.
const table = document.getElementById("findings");
if (table) {
  const rows = [...table.tBodies[0].rows];
  const headings = [...table.tHead.rows[0].cells];

  document.getElementById("filter").addEventListener("input", (event) => {
    const words = event.target.value.toLowerCase().split(/\s+/);
    for (const row of rows) {
      const text = row.textContent.toLowerCase();
      row.hidden = !words.every((word) => text.includes(word));
    }
  });

  const collator = new Intl.Collator("en", { numeric: true });
  headings.forEach((heading, column) => heading.addEventListener("click", () => {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    headings.forEach((other) => other.removeAttribute("aria-sort"));
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const key = (row) => row.cells[column].textContent.replaceAll(",", "");
    table.tBodies[0].append(...rows.sort((a, b) => sign * collator.compare(key(a), key(b))));
  }));
}
