// Moving through a diff: to the next or previous change, the address of each row, and the same place in another view.

const STOPS = "table.diff tr.change, table.diff tr.unfetched";

// Rows that arrive move the page too, so whether the visitor has left the chosen row is told by what they do.
let mayHaveScrolled = false;
for (const type of ["wheel", "touchmove", "pointerdown", "keydown"]) {
  addEventListener(type, (event) => {
    mayHaveScrolled ||= !["n", "p"].includes(event.key) && !event.target.closest?.("[data-step]");
  }, { passive: true });
}

function choose(row) {
  document.querySelector("table.diff .chosen")?.classList.remove("chosen");
  row.classList.add("chosen");
  const link = row.querySelector("td.sign a");
  history.replaceState(null, "", link.href);
  link.focus({ preventScroll: true });
  mayHaveScrolled = false;
}

function isInSight(row) {
  const { top, bottom } = row.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

// The chosen row; after scrolling elsewhere, the first on the screen. Never one that a fetch will replace.
function place() {
  const chosen = document.querySelector("table.diff .chosen");
  if (chosen !== null && (!mayHaveScrolled || isInSight(chosen))) return chosen;
  const rows = [...document.querySelectorAll("table.diff tr:not(.more)")];
  return rows.find((row) => row.getBoundingClientRect().bottom > 0) ?? rows.at(-1);
}

function neighbour(from, step) {
  const way = step > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const stops = [...document.querySelectorAll(STOPS)].filter((row) => from.compareDocumentPosition(row) & way);
  return stops.at(step > 0 ? 0 : -1);
}

// Says whether the rows came.
function fetchRows(row) {
  return new Promise((resolve) => {
    const link = row.querySelector("a");
    link.addEventListener("htmx:afterRequest", () => setTimeout(() => resolve(!row.isConnected)), { once: true });
    htmx.process(row); // it may have come a moment ago
    if (!link.matches(".htmx-request")) link.click();
  });
}

async function move(step) {
  const from = place();
  let row = from && neighbour(from, step);
  while (row?.matches(".unfetched")) row = (await fetchRows(row)) ? neighbour(from, step) : undefined;
  if (row === undefined) return;
  choose(row);
  row.scrollIntoView({ block: "start" });
}

// The two layouts have the same rows. The other views share only the lines of the outputs.
function addressOfPlace(link) {
  const address = new URL(link.href);
  let row = place();
  if (!row?.matches(".chosen") && document.getElementById("code").closest("section").getBoundingClientRect().top > 0) return address;
  const rows = [...document.querySelectorAll("table.diff tr")];
  row = rows.slice(rows.indexOf(row)).find((each) => each.querySelector(link.dataset.keeps === "row" ? "td.sign a" : "td.gutter a"));
  if (row === undefined) return address;
  if (link.dataset.keeps === "row") {
    const own = new URL(row.querySelector("td.sign a").href).searchParams;
    for (const name of ["in", "row"]) address.searchParams.set(name, own.get(name));
  } else {
    const line = row.querySelector("td.gutter a");
    const isLeft = (line.parentElement.cellIndex === 0) !== (link.dataset.keeps === "other-side");
    address.searchParams.set(isLeft ? "near_a" : "near_b", line.textContent);
  }
  return address;
}

let moves = Promise.resolve(); // a key that is pressed while rows are fetched waits its turn

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-step]");
  if (button !== null) moves = moves.then(() => move(Number(button.dataset.step)));
  if (event.metaKey || event.ctrlKey) return;

  const view = event.target.closest("[data-keeps]");
  if (view !== null && place() !== undefined) {
    event.preventDefault();
    location.assign(addressOfPlace(view));
  }

  const link = event.target.closest("table.diff td.sign a");
  if (link === null) return;
  event.preventDefault();
  choose(link.closest("tr"));
});

// A large comparison arrives after its page, when the browser has already looked for the row in the address.
function showAddressedRow() {
  const row = document.getElementById(document.querySelector("[data-addressed]")?.dataset.addressed || location.hash.slice(1));
  if (row === null || !row.matches("tr") || document.querySelector("table.diff .chosen") !== null) return;
  choose(row);
  row.scrollIntoView({ block: "start" });
}

showAddressedRow();
document.addEventListener("htmx:afterSettle", showAddressedRow);
