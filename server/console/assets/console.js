// What every page does: times in the reader's zone, parts that stay current, and the theme.

const LIVE_INTERVAL_MS = 1000;

export const byId = (id) => document.getElementById(id);

/** Calls a unary RPC. An error has the server's `reason`. */
export async function call(method, request) {
  const response = await fetch(`/lenswork.v1.${method}`, { method: "POST", body: JSON.stringify(request) }).catch(() => {
    throw new Error("The server does not answer.");
  });
  const answer = await response.json();
  if (!response.ok) throw refusalOf(answer);
  return answer;
}

export function refusalOf({ message, reason }) {
  const text = reason === "UNAUTHENTICATED" ? "You are signed out. Load the page again to sign in." : message;
  return Object.assign(new Error(text), { reason });
}

export function localTime(written) {
  const time = new Date(written);
  const now = new Date();
  const clock = time.toLocaleTimeString([], { timeStyle: "medium" });
  if (time.toDateString() === now.toDateString()) return `today ${clock}`;
  const year = time.getFullYear() === now.getFullYear() ? undefined : "numeric";
  return time.toLocaleString([], { year, month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });
}

function showTimes(root) {
  for (const time of root.querySelectorAll("time")) {
    time.title = time.textContent;
    time.textContent = localTime(time.dateTime);
  }
}

/** The browser parses the page, so that no text becomes markup here. */
function load(address) {
  return new Promise((resolve, reject) => {
    const request = Object.assign(new XMLHttpRequest(), { responseType: "document", timeout: 20000 });
    request.onload = () => (request.status < 500 ? resolve(request) : reject());
    request.onerror = request.ontimeout = reject;
    request.open("GET", address);
    request.send();
  });
}

/** Replaces the parts that have changed, and keeps the reader's focus, scrolling and selected text. */
function swap(page, selector) {
  showTimes(page);
  const selection = getSelection();
  for (const part of document.querySelectorAll(selector)) {
    const fresh = page.getElementById(part.id);
    if (!fresh || fresh.isEqualNode(part) || (!selection.isCollapsed && part.contains(selection.anchorNode))) continue;
    const focused = part.contains(document.activeElement) ? document.activeElement : null;
    const lefts = [...part.querySelectorAll(".scroll")].map((box) => box.scrollLeft);
    part.replaceWith(fresh);
    fresh.querySelectorAll(".scroll").forEach((box, at) => (box.scrollLeft = lefts[at] ?? 0));
    const isSame = (it) => it.cloneNode().isEqualNode(focused.cloneNode()) && it.form?.action === focused.form?.action;
    if (focused) [...fresh.querySelectorAll(focused.localName)].find(isSame)?.focus({ preventScroll: true });
  }
}

async function stayCurrent() {
  while (document.querySelector("[data-live]")) {
    await new Promise((resolve) => setTimeout(resolve, LIVE_INTERVAL_MS));
    if (document.hidden) continue;
    const answer = await load(location.href).catch(() => null);
    byId("offline").hidden = answer !== null;
    if (answer && !answer.response.getElementById("main")) return location.reload();
    if (answer) swap(answer.response, "[data-live]");
  }
}

/** A form whose answer shows while it is being typed. */
function answerAtOnce(form) {
  let latest;
  form.addEventListener("input", async () => {
    const address = (latest = `${form.action}?${new URLSearchParams(new FormData(form))}`);
    const answer = await load(address).catch(() => null);
    byId("offline").hidden = answer !== null;
    if (address !== latest || !answer) return;
    history.replaceState(null, "", address);
    swap(answer.response, "[data-swap]");
  });
  form.addEventListener("submit", (event) => event.preventDefault());
}

byId("theme")?.addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.setItem("theme", (dataset.theme = isDark ? "light" : "dark"));
});
document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});
document.querySelectorAll("[data-instant]").forEach(answerAtOnce);
for (const graph of document.querySelectorAll(".graph")) {
  const [whole, first] = [graph, graph.querySelector(".node") ?? graph].map((it) => it.getBoundingClientRect());
  graph.scrollLeft = first.x + first.width / 2 - whole.x - whole.width / 2;
}
showTimes(document);
stayCurrent();
