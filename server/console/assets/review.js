// The review grid. Only the rows in view exist in the page, so it is as quick with a million as with ten.

import { byId, localTime } from "./console.js";
import { drawPair } from "./review-pair.js";
import { APPROVED, REJECTED, Rows, UNDECIDED } from "./review-rows.js";

const ROW_PX = 34;
const WIDEST_PX = 300;
/** Browsers cannot scroll through much more. */
const TALLEST_PX = 8e6;
/** The first rows, by which the columns get their widths. */
const SAMPLE = 200;
const REFRESH_MS = 3000;

const [card, grid, said, note, reviewer] = ["review", "grid", "said", "note", "reviewer"].map(byId);
const compared = JSON.parse(card.dataset.compared);
const body = grid.querySelector("tbody");
const rows = new Rows({ jobId: card.dataset.job, step: card.dataset.step }, draw, (error) => say(error.message, "bad"));
/** `anchor` is where a selection has begun, and `top` the first row in view. */
const cursor = { row: 0, column: 0, anchor: 0, top: 0 };
/** While a row is being edited: the row, its new values by field, and the box that is typed in. */
let draft = null;

const clamp = (value, most) => Math.max(0, Math.min(value, most));
const inView = () => Math.max(1, Math.floor(grid.clientHeight / ROW_PX) - 1);
const isEditable = (column) => rows.review.editableFields?.includes(rows.fields[column].name);
const selected = () => [Math.min(cursor.row, cursor.anchor), Math.max(cursor.row, cursor.anchor)];
const count = (number = 0) => Number(number).toLocaleString();

function element(kind, role, className, text = "") {
  return Object.assign(document.createElement(kind), { role, className, textContent: text });
}

function say(message, tone) {
  Object.assign(said, { textContent: message, className: `notice ${tone}`, hidden: !message });
}

function verdictOf(row) {
  if (row.verdict === REJECTED) return ["bad", "rejected"];
  if (row.verdict !== APPROVED) return ["plain", "undecided"];
  return ["good", row.cells.some((cell, at) => cell !== row.original[at]) ? "edited" : "approved"];
}

function drawHead() {
  const line = element("tr", "row", "");
  const sample = Array.from({ length: SAMPLE }, (_, at) => rows.at(at)).filter(Boolean);
  const ruler = document.createElement("canvas").getContext("2d");
  ruler.font = `14px ${getComputedStyle(grid).fontFamily}`;
  const columns = rows.fields.map(({ name }, at) => {
    const widths = [name, ...sample.map((row) => row.cells[at] ?? "NULL")].map((text) => ruler.measureText(text.slice(0, 80)).width);
    return [name, 34 + Math.ceil(Math.min(Math.max(...widths, isEditable(at) ? 90 : 0), WIDEST_PX))];
  });
  const numberWidth = Math.max(44, 24 + 8 * count(rows.total).length);
  grid.style.setProperty("--number-width", `${numberWidth}px`);
  for (const [name, width] of [["Row", numberWidth], ["Decision", 112], ...columns]) {
    line.appendChild(element("th", "columnheader", "", name)).style.width = `${width}px`;
  }
  // The last field takes what is left, so that the first two columns keep their widths.
  grid.querySelector("table").style.minWidth = `${[...line.children].reduce((sum, it) => sum + parseInt(it.style.width), 0)}px`;
  line.lastChild.style.width = "auto";
  line.ariaRowIndex = 1;
  grid.querySelector("thead").replaceChildren(line);
  byId("extent").style.height = `${Math.min((rows.total + 2) * ROW_PX, TALLEST_PX)}px`;
}

function drawRow(position) {
  const row = rows.at(position, (from, to) => from < cursor.top + inView() && to > cursor.top);
  const [first, last] = selected();
  const line = element("tr", "row", row?.verdict === REJECTED ? "rejected" : "");
  Object.assign(line, { ariaRowIndex: position + 2, ariaSelected: position >= first && position <= last });
  line.dataset.row = position;
  line.append(element("td", "rowheader", "muted", count(position + 1)), element("td", "gridcell", ""));
  if (row) line.lastChild.append(element("span", null, `badge ${verdictOf(row)[0]}`, verdictOf(row)[1]));
  rows.fields.forEach((_, at) => {
    const value = draft?.row === row && draft?.values.has(at) ? draft.values.get(at) : row?.cells[at];
    const cell = line.appendChild(element("td", "gridcell", value === null ? "null" : "", value === null ? "NULL" : value?.slice(0, 300)));
    cell.classList.toggle("changed", Boolean(row) && value !== row.original[at]);
    cell.ariaReadOnly = !isEditable(at);
    cell.dataset.column = at;
    if (position === cursor.row && at === cursor.column) cell.id = "cursor";
  });
  return line;
}

function drawDetail() {
  const row = rows.at(cursor.row);
  const [value, original] = [row?.cells[cursor.column], row?.original[cursor.column]];
  const parts = [value !== original && `was “${original ?? "NULL"}”`];
  if (row?.verdict && row.verdict !== UNDECIDED) {
    parts.push(`${verdictOf(row)[1]} by ${row.reviewer || "the deadline"}, ${localTime(row.time)}`, row.note);
  }
  const name = element("strong", null, "", rows.fields[cursor.column].name);
  const rest = element("span", null, "muted", parts.filter(Boolean).join(" · "));
  byId("detail").replaceChildren(name, element("span", null, "", row ? (value ?? "NULL") : ""), rest);
}

function draw() {
  if (!rows.fields || draft?.box.isConnected) return;
  const length = Math.min(inView(), rows.total - cursor.top);
  body.replaceChildren(...Array.from({ length }, (_, at) => drawRow(cursor.top + at)));
  grid.ariaActiveDescendantElement = byId("cursor");
  drawDetail();
  if (compared.length) drawPair(byId("pair"), rows.fields, compared, rows.at(cursor.row)?.cells);

  const { approvedCount: approved = 0, rejectedCount: rejected = 0, state } = rows.review;
  const left = rows.total - approved - rejected;
  byId("counts").textContent = `${count(approved)} approved · ${count(rejected)} rejected · ${count(left)} undecided`;
  byId("decided").value = rows.total - left;
  for (const control of document.querySelectorAll("[data-verdict], [data-rest], #note")) control.disabled = !rows.isOpen;
  if (rows.isOpen || !said.hidden) return;
  if (state === "REVIEW_STATE_CLOSED") say("Every row is decided, and the job has gone on.", "good");
  else say("This review was given up. A retry of its job opens it again.", "attention");
}

const rowsPerPixel = () => Math.max(rows.total - inView(), 0) / Math.max(grid.scrollHeight - grid.clientHeight, 1);

function moveTo(row, column = cursor.column, extend = false) {
  cursor.row = clamp(row, rows.total - 1);
  cursor.column = clamp(column, rows.fields.length - 1);
  if (!extend) cursor.anchor = cursor.row;
  const top = clamp(Math.max(cursor.row - inView() + 1, Math.min(cursor.top, cursor.row)), rows.total - inView());
  if (top !== cursor.top) grid.scrollTop = (cursor.top = top) / rowsPerPixel();
  draw();
  const cell = byId("cursor");
  const leftmost = cell.offsetLeft + cell.offsetWidth - grid.clientWidth;
  const rightmost = cell.offsetLeft - cell.parentNode.children[2].offsetLeft;
  grid.scrollLeft = Math.min(rightmost, Math.max(grid.scrollLeft, leftmost));
}

/** A note goes with one decision. */
function signature() {
  const given = { note: note.value.trim(), reviewer: reviewer?.value };
  note.value = "";
  say("");
  return given;
}

/** Says whether the decision is stored. */
async function decide(verdict, edits) {
  const [first, last] = selected();
  if (!rows.isOpen || !rows.at(cursor.row)) return false;
  const positions = Array.from({ length: last - first + 1 }, (_, at) => first + at);
  const settled = positions.filter((at) => ![APPROVED, REJECTED].includes(rows.at(at)?.verdict)).length;
  const closes = verdict !== UNDECIDED && settled > 0 && settled >= rows.undecided;
  if (closes && !confirm("This decides the last row, and so closes the review.")) return false;
  const stored = rows.decide(positions, verdict, signature(), edits);
  moveTo(verdict === UNDECIDED ? cursor.row : last + 1);
  return stored;
}

/** `typed` replaces the value, as in a spreadsheet. */
function edit(column, typed) {
  const row = rows.at(cursor.row);
  if (!row || !rows.isOpen) return;
  if (!isEditable(column)) return say(`“${rows.fields[column].name}” cannot be edited in this review.`, "attention");
  say("");
  if (!draft) row.holds += 1;
  const values = draft?.values ?? new Map();
  if (typed) values.set(column, typed);
  const box = element("textarea", null, "");
  draft = { row, values, box };
  moveTo(cursor.row, column);
  Object.assign(box, { value: (values.has(column) ? values.get(column) : row.cells[column]) ?? "", rows: 1, ariaLabel: rows.fields[column].name });
  box.addEventListener("input", () => values.set(column, box.value));
  byId("cursor").replaceChildren(box);
  box.focus({ preventScroll: true });
  if (!typed) box.select();
}

async function endEdit(isKept) {
  if (!draft) return;
  const [{ row, values }, { row: position, column }] = [draft, cursor];
  draft = null;
  grid.focus({ preventScroll: true });
  const stored = !isKept || decide(APPROVED, new Map([...values].filter(([at, value]) => value !== row.cells[at])));
  row.holds -= 1;
  draw();
  if ((await stored) || draft || !rows.isOpen) return;
  // What was typed stays, on the field that the server has named.
  const refusal = said.hidden ? "" : said.textContent;
  const named = [...values.keys()].find((at) => refusal.includes(`\`${rows.fields[at].name}\``));
  moveTo(position);
  rows.at(position).holds += 1;
  draft = { row: rows.at(position), values, box: element("textarea", null, "") };
  edit(named ?? column);
  say(refusal, "bad");
}

function onEditorKey({ key, shiftKey, isComposing }) {
  if (key === "Tab") {
    const columns = [...rows.fields.keys()].filter(isEditable);
    edit(columns.at((columns.indexOf(cursor.column) + (shiftKey ? -1 : 1)) % columns.length));
  } else if (key === "Escape" || (key === "Enter" && !shiftKey && !isComposing)) {
    endEdit(key === "Enter");
  } else {
    return false;
  }
  return true;
}

function onGridKey({ key, shiftKey, ctrlKey, metaKey, altKey }) {
  const down = { ArrowUp: -1, ArrowDown: 1, PageUp: -inView(), PageDown: inView(), Home: -Infinity, End: Infinity }[key];
  const right = { ArrowLeft: -1, ArrowRight: 1 }[key];
  const action = {
    a: () => decide(APPROVED),
    r: () => decide(REJECTED),
    u: () => decide(UNDECIDED),
    n: async () => moveTo(await rows.nextUndecided(cursor.row)),
    enter: () => edit(cursor.column),
    f2: () => edit(cursor.column),
  }[key.toLowerCase()];
  if (altKey) return false;
  if (down || right) moveTo(cursor.row + (down ?? 0), cursor.column + (right ?? 0), shiftKey);
  else if (ctrlKey || metaKey) return false;
  else if (action) action();
  else if ([...key].length === 1 && key !== " ") edit(cursor.column, key);
  else return false;
  return true;
}

function onPress({ target, shiftKey, detail }) {
  const line = target.closest("tbody tr");
  if (!line || target === draft?.box) return false;
  const [row, column] = [Number(line.dataset.row), Number(target.closest("td").dataset.column ?? cursor.column)];
  if (draft && row === cursor.row) edit(column);
  else if (draft?.values.size) say("Enter keeps the edit, and Escape drops it.", "attention");
  else {
    endEdit(false);
    grid.focus({ preventScroll: true });
    moveTo(row, column, shiftKey);
    if (detail === 2) edit(column);
  }
  return true;
}

async function stayCurrent() {
  while (rows.isOpen) {
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
    rows.forgetFailures();
    if (!document.hidden) await rows.refresh(cursor.top, cursor.top + inView());
  }
}

await rows.refresh(0, SAMPLE);
drawHead();
grid.addEventListener("keydown", (event) => (draft ? onEditorKey(event) : onGridKey(event)) && event.preventDefault());
grid.addEventListener("mousedown", (event) => onPress(event) && event.preventDefault());
grid.addEventListener("scroll", () => {
  const top = clamp(Math.round(grid.scrollTop * rowsPerPixel()), rows.total - inView());
  if (top === cursor.top || draft || Math.abs(cursor.top / rowsPerPixel() - grid.scrollTop) <= 1) return;
  cursor.top = top;
  draw();
});
for (const button of document.querySelectorAll("[data-verdict], [data-rest]")) {
  button.addEventListener("click", () => {
    const { verdict, rest } = button.dataset;
    if (draft && verdict === APPROVED) return endEdit(true);
    if (draft?.values.size && rest) return say("Enter keeps the edit, and Escape drops it.", "attention");
    endEdit(false);
    if (verdict) decide(verdict);
    else if (confirm(`${button.textContent}? This closes the review.`)) rows.decideRest(rest, signature());
    grid.focus();
  });
}
note.addEventListener("keydown", ({ key }) => key === "Enter" && grid.focus());
if (reviewer) reviewer.value = localStorage.getItem("reviewer") ?? "";
reviewer?.addEventListener("input", () => localStorage.setItem("reviewer", reviewer.value));
addEventListener("beforeunload", (event) => (rows.unsent || draft?.values.size) && event.preventDefault());
new ResizeObserver(draw).observe(grid);
moveTo(0, Math.max(0, [...rows.fields.keys()].findIndex(isEditable)));
grid.focus();
stayCurrent();
