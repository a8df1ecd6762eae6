// <balance-table>: hands its plain table to DataTables, once the reader has it in view.

const DataTable = window.$.fn.dataTable;
const PAGE_ROWS = 25;
const SEARCHED_ROWS = 8;

class BalanceTable extends HTMLElement {
  connectedCallback() {
    this.watcher = new IntersectionObserver(
      (entries) => entries.some((entry) => entry.isIntersecting) && this.start(),
      { rootMargin: "300px" },
    );
    this.watcher.observe(this);
  }

  disconnectedCallback() {
    this.watcher.disconnect();
    if (this.table) this.choices = { order: this.table.order(), search: { search: this.table.search() } };
    this.table?.destroy();
    this.table = null;
  }

  // Takes over the reader's search and order from the table that this one replaces.
  succeed(earlier) {
    const columns = this.querySelectorAll("th").length;
    if (columns === earlier.querySelectorAll("th").length) this.choices = earlier.choices;
    else this.choices = { search: earlier.choices?.search ?? {} };
  }

  start() {
    this.watcher.disconnect();
    const element = this.querySelector("table");
    const rows = element.tBodies[0].rows.length;
    const paged = rows > 2 * PAGE_ROWS;
    this.querySelector(".bal-scroll")?.replaceWith(element);
    this.table ??= new DataTable(element, {
      order: [],
      autoWidth: false,
      paging: paged,
      pageLength: PAGE_ROWS,
      lengthMenu: [PAGE_ROWS, 100, { label: "all", value: -1 }],
      layout: {
        topStart: rows > SEARCHED_ROWS || this.choices?.search.search ? "search" : null,
        topEnd: paged ? "pageLength" : null,
        bottomStart: paged ? "info" : null,
        bottomEnd: paged ? "paging" : null,
      },
      language: { search: "", searchPlaceholder: "Search", lengthMenu: "_MENU_ rows" },
      ...this.choices,
    });
  }
}

if (!customElements.get("balance-table")) customElements.define("balance-table", BalanceTable);
