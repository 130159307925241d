// Forms keep what was typed, through a login and through live updates, and a second click sends nothing.

const KEY = "corotriage-unsent";
const RESEND_AFTER = 10_000; // milliseconds; the visitor may have stopped the page from loading

const isKept = (field) =>
  field.name && field.name !== "csrfmiddlewaretoken" && !field.matches("button, [type=password], [type=file]");
const isTick = (field) => field.matches("[type=checkbox], [type=radio]");
const keyOf = (field) => (isTick(field) ? `${field.name}=${field.value}` : field.name);
const formsOf = () => [...document.querySelectorAll('main form[method="post"]')];

function remember(form) {
  const fields = [...form.elements].filter(isKept).map((each) => [keyOf(each), isTick(each) ? each.checked : each.value]);
  const unsent = { page: location.pathname + location.search, form: formsOf().indexOf(form), fields };
  if (form.querySelector("textarea, select, input:not([type=hidden])")) sessionStorage.setItem(KEY, JSON.stringify(unsent));
}

function putBack(form, fields) {
  for (const field of [...form.elements].filter((each) => isKept(each) && fields.has(keyOf(each)))) {
    const property = isTick(field) ? "checked" : "value";
    if (field[property] !== fields.get(keyOf(field))) field.closest("details")?.setAttribute("open", "");
    field[property] = fields.get(keyOf(field));
  }
  const notice = Object.assign(document.createElement("p"), { className: "notice warn", role: "status" });
  notice.textContent = "What you typed has not been saved yet. Send it again.";
  form.before(notice);
}

// A form that was sent leads either to its answer, or to a detour: the login page, or an error.
function recall() {
  const unsent = JSON.parse(sessionStorage.getItem(KEY));
  if (unsent === null) return;
  if (document.querySelector("[data-detour]") !== null) {
    sessionStorage.setItem(KEY, JSON.stringify({ ...unsent, wasRefused: true }));
    const wayBack = document.getElementById("way-back");
    if (wayBack === null) return;
    wayBack.querySelector("a").href = unsent.page;
    wayBack.hidden = false;
    return;
  }
  sessionStorage.removeItem(KEY);
  const form = formsOf()[unsent.form];
  if (unsent.wasRefused && unsent.page === location.pathname + location.search && form) putBack(form, new Map(unsent.fields));
}

let sentAt = new WeakMap();
addEventListener("pageshow", () => (sentAt = new WeakMap()));

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.getAttribute("method") !== "post") return;
  if (Date.now() - (sentAt.get(form) ?? 0) < RESEND_AFTER) return event.preventDefault();
  sentAt.set(form, Date.now());
  if (!form.matches("[data-detour]")) remember(form);
});

// Enter presses a form's first button, unless the field names another.
document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.target.dataset?.enter) return;
  event.preventDefault();
  document.getElementById(event.target.dataset.enter).click();
});

// A live update replaces part of the page. What was chosen there is chosen again.
const chosen = new Map();
document.addEventListener("change", ({ target }) => {
  if (target.matches("select[id]")) chosen.set(target.id, target.value);
});
document.addEventListener("htmx:afterSwap", ({ target }) => {
  for (const [id, value] of chosen) {
    const select = target.querySelector(`select[id="${id}"]`);
    if (select !== null && [...select.options].some((option) => option.value === value)) select.value = value;
  }
});

// A part that is replaced would close the list that someone has open, so its update waits for the next poll.
document.addEventListener("htmx:beforeSwap", (event) => {
  const isPoll = event.detail.requestConfig.elt.matches('[hx-trigger^="every"]');
  if (isPoll && CSS.supports("selector(:open)") && event.detail.target.querySelector("select:open")) event.preventDefault();
});

recall();
