// The gene search. lookup.py says what the data hold, and card.js shows one gene.
const lookup = document.getElementById("lookup");
const MOST_SUGGESTIONS = 12;
let unpacking;

function inflated(id) {
  const text = atob(document.getElementById(id).textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

// The data are unpacked on first use, so they cost nothing while the page opens.
async function unpack() {
  const [index, buffer] = await Promise.all([inflated("index").json(), inflated("codes").arrayBuffer()]);
  const codes = new Uint8Array(buffer);
  const cell = ({ start, rows, width, texts }, row) => {
    let code = 0;
    for (let byte = 0; byte < width; byte++) code += codes[start + byte * rows + row] * 256 ** byte;
    return texts[code];
  };
  const row = (columns, place) =>
    Object.fromEntries(Object.entries(columns).map(([name, column]) => [name, cell(column, place)]));
  const find = (column, text) => [...Array(column.rows).keys()].filter((place) => cell(column, place) === text);
  return { ...index, keys: index.genes.map((gene) => gene.toUpperCase()), row, find };
}

async function search() {
  const data = await (unpacking ??= unpack());
  const typed = lookup.querySelector("input").value.trim();
  const key = typed.toUpperCase();
  const place = data.keys.indexOf(key);
  const matching = (test) => (key ? data.genes.filter((_, n) => n !== place && test(data.keys[n].indexOf(key))) : []);
  const near = [...matching((at) => at === 0), ...(place < 0 ? matching((at) => at > 0) : [])];
  document.getElementById("suggestions").replaceChildren(...near.slice(0, MOST_SUGGESTIONS).map((gene) => {
    const button = Object.assign(element("button", "chip", gene), { type: "button" });
    button.dataset.gene = gene;
    return button;
  }));
  document.getElementById("found").replaceChildren(place < 0 ? "" : geneCard(data, place));
  const absent = `This release has no gene named ${typed}. ${data.if_absent}${near.length ? " Similar names:" : ""}`;
  document.getElementById("status").textContent = place >= 0 || !key ? "" : absent;
}

function show(gene) {
  lookup.querySelector("input").value = gene;
  return search();
}

if (lookup && "DecompressionStream" in window) {
  lookup.hidden = false;
  lookup.querySelector("input").addEventListener("input", search);
  lookup.querySelector("input").addEventListener("focus", () => (unpacking ??= unpack()));
  lookup.querySelector("form").addEventListener("submit", (event) => event.preventDefault());
  addEventListener("click", (event) => {
    const gene = event.target.closest("[data-gene]")?.dataset.gene;
    if (gene !== undefined) show(gene);
  });
  // report.html#gene=MSH2 opens at that gene.
  const follow = () => {
    const gene = new URLSearchParams(location.hash.slice(1)).get("gene");
    if (gene) show(gene).then(() => lookup.scrollIntoView());
  };
  addEventListener("hashchange", follow);
  if (lookup.dataset.first) show(lookup.dataset.first);
  follow();
}
