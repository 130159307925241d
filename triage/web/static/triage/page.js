// What every page does: keys, copy buttons, links to lines, and a word when the server is away.

export function isTyping(event) {
  return event.target instanceof Element && event.target.closest("input, textarea, select") !== null;
}

document.addEventListener("keydown", (event) => {
  if (isTyping(event) || event.metaKey || event.ctrlKey !== event.altKey) return; // both together are AltGr
  if (document.querySelector("dialog[open]") !== null) return;
  const control = document.querySelector(`[data-key="${CSS.escape(event.key)}"]`);
  if (control === null) return;
  event.preventDefault();
  if (control.matches("input")) control.focus();
  else control.click();
});

document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (button === null) return;
  const text = button.closest(".copyable, .panel").querySelector("pre");
  // Browsers give no clipboard to a plain http page on another machine; the selection is there for Ctrl-C.
  getSelection().selectAllChildren(text);
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(text.textContent);
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), 1500);
});

// A click on a line's number puts its address in the address bar, without loading the page again.
document.addEventListener("click", (event) => {
  const link = event.target.closest(".listing .line > a");
  if (link === null || link.pathname !== location.pathname || event.metaKey || event.ctrlKey) return;
  event.preventDefault();
  document.querySelector(".listing .chosen")?.classList.remove("chosen");
  link.parentElement.classList.add("chosen");
  history.replaceState(null, "", link.href);
  const findFrom = document.querySelector('form[role="search"] [name="line"]');
  if (findFrom !== null) findFrom.value = link.textContent;
});

if (location.hash === "") document.querySelector(".listing.whole .chosen")?.scrollIntoView();

const trouble = document.getElementById("trouble");

// In another tab, so that this one keeps what was typed.
export function loginLink() {
  return Object.assign(document.createElement("a"), { href: "/login/", target: "_blank", textContent: "Log in" });
}

function showTrouble(message) {
  trouble.textContent = message;
  trouble.hidden = false;
}

document.addEventListener("htmx:sendError", () => showTrouble("The server does not answer. Is it still running?"));
document.addEventListener("htmx:responseError", ({ target, detail }) => {
  showTrouble(detail.xhr.responseText.slice(0, 500));
  if (detail.xhr.status === 401) trouble.append(loginLink());
  if (detail.xhr.status === 404 && target.matches('[hx-trigger^="every"]')) target.remove(); // it will not come back
});
document.addEventListener("htmx:beforeOnLoad", () => (trouble.hidden = true));
