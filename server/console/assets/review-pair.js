// Below a `match`: a row and its counterpart in full, with the words marked that only one of them has.

const WORDS = /([\p{L}\p{N}]+(?:[.,]\p{N}+)*)/u;

function marked(text, other) {
  const known = new Set(other.toLowerCase().split(WORDS));
  return text.split(WORDS).map((part, at) => {
    const differs = at % 2 === 1 && !known.has(part.toLowerCase());
    return differs ? Object.assign(document.createElement("mark"), { textContent: part }) : part;
  });
}

/** `compared` are positions among `fields`. `cells` are missing until the row has loaded. */
export function drawPair(list, fields, compared, cells = []) {
  const cell = (name) => cells[fields.findIndex((field) => field.name === name)] ?? "";
  const own = compared.map((at) => cells[at]).filter(Boolean).join(" | ");
  const lines = [
    ["This row", marked(own, cell("match_text"))],
    [`Counterpart ${cell("match_id")}`, marked(cell("match_text"), own)],
    ["Why", [cell("match_reason")]],
  ];
  list.replaceChildren();
  for (const [name, parts] of lines) {
    list.appendChild(document.createElement("dt")).append(name);
    list.appendChild(document.createElement("dd")).append(...parts);
  }
}
