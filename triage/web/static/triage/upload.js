// Opens cases from files dropped or text pasted anywhere on the page.
//
// Whatever is sent joins a queue, with the options of that moment. What is refused goes back into the form.

import { filesOf, parcelsOf } from "./dropped.js";
import { isTyping, loginLink } from "./page.js";

const form = document.getElementById("upload");
const dialog = document.getElementById("upload-dialog"); // none on the form's own page
const receipts = document.getElementById("upload-receipts");
const progress = document.getElementById("upload-progress");

let chosen = []; // files that wait for the button
let isFilling = dialog === null; // who has the form before them may want to set its options before a drop runs
const queue = [];
let sent = 0; // since the queue was last empty

function showForm() {
  if (dialog !== null && !dialog.open) dialog.showModal();
}

function setChosen(files) {
  chosen = files;
  const items = files.map((file) => {
    const remove = Object.assign(document.createElement("button"), { type: "button", className: "small", textContent: "Remove" });
    remove.ariaLabel = `Remove ${file.name}`;
    remove.addEventListener("click", () => {
      setChosen(chosen.filter((each) => each !== file));
      receipts.querySelector(`[data-refused="${CSS.escape(file.name)}"]`)?.remove();
    });
    const item = document.createElement("li");
    item.append(file.name, remove);
    return item;
  });
  document.getElementById("upload-chosen").replaceChildren(...items);
}

// A file that is chosen again has been put right.
function addChosen(files) {
  setChosen([...chosen.filter((old) => !files.some((file) => file.name === old.name)), ...files]);
}

function startAfresh() {
  form.reset();
  setChosen([]);
  if (queue.length === 0) receipts.replaceChildren();
}

function refusal(...words) {
  const notice = Object.assign(document.createElement("p"), { className: "notice bad" });
  notice.append(...words);
  return notice;
}

function selectLine(textarea, number) {
  const lines = textarea.value.split("\n", number);
  const end = lines.join("\n").length;
  textarea.focus();
  textarea.setSelectionRange(end - lines.at(-1).length, end);
  textarea.scrollTop = (textarea.scrollHeight * (number - 3)) / textarea.value.split("\n").length;
}

// Gives the receipts, and the case's address if there is just one. With `isHopeless`, the next would fare no better.
async function send({ files, text, options }) {
  if (new Blob([...files, text]).size > Number(form.dataset.limit)) {
    return { notices: [refusal(`${files.map((file) => file.name).join(", ") || "The text"}: ${form.dataset.tooLarge}`)] };
  }
  const body = new FormData();
  for (const [name, value] of options) body.append(name, value);
  for (const file of files) body.append("file", file);
  body.set("text", text);
  if (sent > 0 || queue.length > 1) body.set("is_one_of_many", "1");
  // Not the page's own token, which a login in another tab has made stale.
  body.set("csrfmiddlewaretoken", document.cookie.match(/(?:^|; )corotriage_csrf=(\w+)/)?.[1] ?? "");
  try {
    const response = await fetch(form.action, { method: "POST", body, headers: { "HX-Request": "true" } });
    const answer = await response.text();
    if (!response.ok) {
      const isHopeless = [401, 403, 503].includes(response.status);
      return { notices: [refusal(answer, response.status === 401 ? loginLink() : "")], isHopeless };
    }
    const notices = [...new DOMParser().parseFromString(answer, "text/html").body.children];
    return { notices, address: response.headers.get("HX-Redirect") };
  } catch {
    const words = "It could not be sent. Either the server does not answer, or the file has changed: choose it again.";
    return { notices: [refusal(words)] };
  }
}

function settle({ files, text }, notices) {
  const taken = notices.map((notice) => notice.dataset.taken);
  if (taken.includes("") && form.elements.text.value === text) form.elements.text.value = "";
  const refused = notices.filter((notice) => notice.matches(".bad"));
  receipts.append(...notices);
  if (refused.length === 0) return;
  receipts.prepend(...refused);
  addChosen(files.filter((file) => !taken.includes(file.name)));
  isFilling = true;
  showForm();
  const line = refused.find((notice) => notice.dataset.pastedLine)?.dataset.pastedLine;
  if (line) selectLine(form.elements.text, Number(line));
}

async function work() {
  let address, usedTheForm;
  receipts.replaceChildren();
  progress.hidden = false;
  for (sent = 0; queue.length > 0; sent++) {
    progress.lastElementChild.textContent = queue.length + sent > 1 ? `Reading ${sent + 1} of ${queue.length + sent}…` : "Reading it…";
    const answer = await send(queue[0]);
    const parcel = queue.shift();
    settle(parcel, answer.notices);
    if (answer.isHopeless) addChosen(queue.splice(0).flatMap((each) => each.files));
    address = answer.address;
    usedTheForm ||= parcel.options.length > 0;
  }
  progress.hidden = true;

  const isAllTaken = chosen.length === 0 && form.elements.text.value.trim() === "";
  if (usedTheForm && isAllTaken && receipts.querySelector(".bad") === null) form.reset();
  if (address && isAllTaken) {
    dialog?.close(); // "Back" brings this page up as it was left
    return location.assign(address);
  }
  receipts.scrollIntoView({ block: "nearest" });
  if (document.getElementById("matrix")) htmx.ajax("GET", location.href, { target: "#matrix", swap: "outerHTML" });
}

function enqueue(files, text, options) {
  const isIdle = queue.length === 0;
  queue.push(...parcelsOf(files, text).map((parcel) => ({ ...parcel, options })));
  if (isIdle) work();
}

function listen() {
  document.addEventListener("click", (event) => {
    if (dialog === null || event.target.closest("[data-new-case]") === null || event.metaKey || event.ctrlKey) return;
    event.preventDefault();
    isFilling = true;
    showForm();
  });

  dialog?.addEventListener("close", () => {
    if (dialog.open) return; // opened again since
    isFilling = false;
    if (queue.length === 0) receipts.replaceChildren();
  });

  form.addEventListener("input", () => (isFilling = true));

  form.elements.file.addEventListener("change", ({ target }) => {
    addChosen([...target.files]);
    target.value = "";
  });

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const { value } = form.elements.text;
    const text = queue.some((parcel) => parcel.text === value) ? "" : value;
    if (queue.length > 0 && chosen.length === 0 && text === "") return; // a second click
    const files = chosen;
    setChosen([]);
    enqueue(files, text, [...new FormData(form)].filter(([name]) => name !== "file"));
  });

  document.addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.add("dropping");
  });

  document.addEventListener("dragleave", (event) => {
    if (event.relatedTarget === null) document.body.classList.remove("dropping");
  });

  document.addEventListener("drop", async (event) => {
    document.body.classList.remove("dropping");
    if (event.dataTransfer.files.length === 0) return;
    event.preventDefault();
    const waitsForOptions = isFilling && dialog?.open !== false;
    showForm();
    const files = await filesOf(event.dataTransfer);
    if (files.length === 0) receipts.append(refusal("There is no IR, bitcode or C++ in that folder."));
    else if (waitsForOptions) addChosen(files);
    else enqueue(files, "", []);
  });

  // Pasted text is shown and not sent: a clipboard may hold anything.
  document.addEventListener("paste", (event) => {
    const { files } = event.clipboardData;
    const text = event.clipboardData.getData("text/plain");
    if (isTyping(event) || (files.length === 0 && text === "")) return;
    event.preventDefault();
    if (dialog?.open === false) startAfresh();
    isFilling = true;
    showForm();
    if (files.length > 0) addChosen([...files]);
    else form.elements.text.value += text;
    form.querySelector("button.primary").focus();
  });

  addEventListener("beforeunload", (event) => queue.length > 0 && event.preventDefault());
}

if (form !== null) listen();
