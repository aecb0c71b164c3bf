// Starts a job from a DSA's page, on a dropped file or on pasted rows.

import { byId, refusalOf } from "./console.js";

const [form, file, pasted, sent, refusal] = ["start", "file", "pasted", "sent", "refusal"].map(byId);
const button = form.querySelector("button");

function showChoice() {
  if (file.files[0]) pasted.value = "";
  byId("chosen").textContent = file.files[0]?.name ?? "Drop a file here, or choose one";
}

/** Rows that were copied without their header get the DSA's. */
function pastedRows() {
  const names = pasted.dataset.fields.toLowerCase().split("\t");
  const first = pasted.value.trimStart().split(/\r?\n/, 1)[0];
  const cells = first.split(/[\t,;|]/).map((cell) => cell.replaceAll('"', "").trim().toLowerCase());
  const hasHeader = 2 * names.filter((name) => cells.includes(name)).length > Math.min(names.length, cells.length);
  const separator = [..."\t;|,"].find((sign) => first.includes(sign)) ?? "\t";
  return hasHeader || first.startsWith("{") ? pasted.value : `${pasted.dataset.fields.replaceAll("\t", separator)}\n${pasted.value}`;
}

function fail(message) {
  Object.assign(refusal, { textContent: message, hidden: false });
  sent.hidden = true;
  button.disabled = false;
}

function start(event) {
  event.preventDefault();
  if (file && !file.files[0] && !pasted.value.trim()) return fail("Choose a file, or paste some rows.");
  const query = new URLSearchParams([...new FormData(form)].filter(([name, value]) => value || name === "query_param"));
  for (const field of form.querySelectorAll("[data-param]")) {
    if (field.value) query.append("param", `${field.dataset.param}=${field.value}`);
  }
  if (file?.files[0] && !query.has("description")) query.set("description", file.files[0].name);
  if (!file?.files[0]) query.delete("encoding");
  query.set("detach", "true");

  const request = new XMLHttpRequest();
  request.upload.onprogress = ({ loaded, total }) => (sent.value = loaded / total);
  request.onerror = () => fail("The upload was cut off. The list of jobs shows whether one was started.");
  request.onload = () => {
    if (request.status === 202) location.assign(`/jobs/${request.responseText.trim()}`);
    else fail(request.responseText.startsWith("{") ? refusalOf(JSON.parse(request.responseText)).message : request.statusText);
  };
  request.open("POST", `${form.action}?${query}`);
  request.send(file ? (file.files[0] ?? pastedRows()) : null);
  Object.assign(sent, { value: 0, hidden: false });
  refusal.hidden = button.disabled = true;
}

form.addEventListener("submit", start);
addEventListener("pageshow", () => {
  button.disabled = false;
  sent.hidden = true;
});
if (file) {
  file.addEventListener("change", showChoice);
  pasted.addEventListener("input", () => {
    file.value = "";
    showChoice();
  });
  for (const kind of ["dragover", "dragleave", "drop"]) {
    addEventListener(kind, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      form.classList.toggle("dragging", kind === "dragover");
      if (kind !== "drop") return;
      file.files = event.dataTransfer.files;
      showChoice();
    });
  }
}
