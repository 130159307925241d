// Opens a case from a file dropped or text pasted anywhere on the page.

import { isTyping } from "./page.js";

const form = document.getElementById("upload");
const dialog = document.getElementById("upload-dialog"); // none on the form's own page
const receipts = document.getElementById("upload-receipts");

function showForm() {
  if (dialog !== null && !dialog.open) dialog.showModal();
}

function refuse(message) {
  const notice = document.createElement("p");
  notice.className = "notice bad";
  notice.textContent = message;
  receipts.replaceChildren(notice);
}

// Someone who has the form before them may want to set its options first.
function takeFiles(files) {
  const wasHidden = dialog !== null && !dialog.open;
  form.elements.file.files = files;
  showForm();
  if (wasHidden && form.elements.text.value === "") form.requestSubmit();
}

function selectLine(textarea, number) {
  const lines = textarea.value.split("\n", number);
  const end = lines.join("\n").length;
  textarea.focus();
  textarea.setSelectionRange(end - lines.at(-1).length, end);
  textarea.scrollTop = (textarea.scrollHeight * (number - 3)) / textarea.value.split("\n").length;
}

function listen() {
  document.addEventListener("click", (event) => {
    if (dialog === null || event.target.closest("[data-new-case]") === null || event.metaKey || event.ctrlKey) return;
    event.preventDefault();
    showForm();
  });

  document.addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.add("dropping");
  });

  document.addEventListener("dragleave", (event) => {
    if (event.relatedTarget === null) document.body.classList.remove("dropping");
  });

  document.addEventListener("drop", (event) => {
    document.body.classList.remove("dropping");
    if (event.dataTransfer.files.length === 0) return;
    event.preventDefault();
    takeFiles(event.dataTransfer.files);
  });

  // Pasted text is shown and not sent: a clipboard may hold anything.
  document.addEventListener("paste", (event) => {
    const { files } = event.clipboardData;
    const text = event.clipboardData.getData("text/plain");
    if (isTyping(event) || (files.length === 0 && text === "")) return;
    event.preventDefault();
    showForm();
    if (files.length > 0) form.elements.file.files = files;
    else form.elements.text.value += text;
    form.querySelector("button.primary").focus();
  });

  form.addEventListener("htmx:beforeRequest", (event) => {
    receipts.replaceChildren();
    if (new Blob([...form.elements.file.files, form.elements.text.value]).size > Number(form.dataset.limit)) {
      event.preventDefault();
      refuse(form.dataset.tooLarge);
    }
  });

  // "Back" brings this page up as it was left, and what has been sent must not be sent again with the next case.
  form.addEventListener("htmx:afterRequest", (event) => {
    if (!event.detail.xhr.getResponseHeader("HX-Redirect")) return;
    form.reset();
    dialog?.close();
  });

  form.addEventListener("htmx:responseError", (event) => {
    event.stopPropagation();
    refuse(event.detail.xhr.responseText);
  });

  form.addEventListener("htmx:sendError", (event) => {
    event.stopPropagation();
    refuse("It could not be sent. Either the server does not answer, or the file is a folder or has changed: choose it again.");
  });

  receipts.addEventListener("htmx:afterSettle", () => {
    const line = receipts.querySelector("[data-pasted-line]")?.dataset.pastedLine;
    if (line) selectLine(form.elements.text, Number(line));
    receipts.scrollIntoView({ block: "nearest" });
  });
}

if (form !== null) listen();
