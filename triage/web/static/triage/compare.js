// Moving through a diff: to the next or previous change, and the address of each row.

const STOPS = "table.diff tr.change, table.diff tr.unfetched";

function choose(row) {
  document.querySelector("table.diff .chosen")?.classList.remove("chosen");
  row.classList.add("chosen");
  const link = row.querySelector("td.sign a");
  history.replaceState(null, "", link.href);
  link.focus({ preventScroll: true });
}

// From the chosen row while that is in sight; after scrolling elsewhere, from what is on the screen.
function neighbour(step) {
  const chosen = document.querySelector("table.diff .chosen")?.getBoundingClientRect();
  const here = chosen && chosen.bottom > 0 && chosen.top < innerHeight ? chosen.top : 0;
  const stops = [...document.querySelectorAll(STOPS)];
  if (step > 0) return stops.find((row) => row.getBoundingClientRect().top > here + 1);
  return stops.findLast((row) => row.getBoundingClientRect().top < here - 1);
}

function move(step) {
  const row = neighbour(step);
  if (row === undefined) return;
  if (row.matches(".change")) {
    choose(row);
    row.scrollIntoView({ block: "start" });
  } else {
    row.parentElement.addEventListener("htmx:afterSettle", () => move(step), { once: true });
    if (row.querySelector(".htmx-request") === null) row.querySelector("a").click();
  }
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-step]");
  if (button !== null) move(Number(button.dataset.step));

  const link = event.target.closest("table.diff td.sign a");
  if (link === null || event.metaKey || event.ctrlKey) return;
  event.preventDefault();
  choose(link.closest("tr"));
});

// A large comparison arrives after its page, when the browser has already looked for the row in the address.
function showAddressedRow() {
  const row = document.getElementById(location.hash.slice(1));
  if (row === null || !row.matches("tr") || document.querySelector("table.diff .chosen") !== null) return;
  row.classList.add("chosen");
  row.scrollIntoView({ block: "start" });
}

showAddressedRow();
document.addEventListener("htmx:afterSettle", showAddressedRow);
