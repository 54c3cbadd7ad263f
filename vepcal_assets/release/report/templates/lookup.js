// The gene search. lookup.py says what the data hold; the page's <template> has each table's empty row.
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

const under = (text, className = "") => (text ? element("small", `under ${className}`, text) : null);
const link = (text, href) => (href ? Object.assign(element("a", "", text), { href, rel: "noreferrer" }) : text);

// Fills a table with a copy of its empty row for each list of cells, or removes its part of the card.
function fill(card, name, rows) {
  const part = card.querySelector(`[data-part=${name}]`);
  if (!rows.length) return part.remove();
  const empty = part.querySelector("tbody tr");
  for (const cells of rows) {
    const row = empty.cloneNode(true);
    cells.forEach((content, column) => row.cells[column].append(...[content].flat().filter((c) => c != null)));
    empty.before(row);
  }
  empty.remove();
}

function thresholdCells(data, name, { predictor, gene }) {
  if (predictor.scope && !predictor.scope.includes(name.toUpperCase())) {
    return [[predictor.title, under("none for this gene")], ...data.levels.map(() => data.missing)];
  }
  const own = predictor.offered && gene.has_thresholds;
  const cells = data.levels.map((level) => {
    const general = predictor.genome_wide[level];
    if (!own) return general ?? data.missing;
    return [element("b", "", gene[level] ?? data.missing), under(general ?? data.missing)];
  });
  // The lower label stands beside the lower line, which is the genome-wide one.
  return [[own ? `${predictor.title}, in ${name}` : predictor.title, under(predictor.reach)], ...cells];
}

function testCell({ predictor, gene }, side) {
  const field = (name) => gene[`${side}_${name}`];
  if (!field("verdict")) return "Not tested";
  const counts = `${field("pathogenic")} of ${gene.n_pathogenic} pathogenic, ${field("benign")} of ${gene.n_benign} benign`;
  const ratio = field("low")
    ? `Ratio ${field("likelihood_ratio") ?? "undefined"} (${field("low")} to ${field("high")}), needs ${predictor.needs[side]}; q ${field("q")}`
    : "The test needs both classes";
  const verdict = element("span", `verdict ${field("verdict")}`, field("verdict"));
  return [verdict, under(`Score ${predictor.tested[side]}: ${counts}`), under(ratio)];
}

function geneCard(data, place) {
  const name = data.genes[place];
  const card = lookup.querySelector("template").content.cloneNode(true);
  for (const slot of card.querySelectorAll("[data-name]")) slot.textContent = name;
  const all = data.predictors.map((predictor) => ({ predictor, gene: data.row(predictor.genes, place) }));
  const scored = all.filter(({ gene }) => gene.n_pathogenic != null);
  fill(card, "answers", all.map(({ predictor, gene }) => [
    predictor.title,
    gene.n_pathogenic == null ? "It scores no labelled variant of this gene alone." : gene.answer,
    gene.n_pathogenic && `${gene.n_pathogenic} / ${gene.n_benign}`,
    gene.auroc ?? data.missing,
    [gene.shift ?? data.missing, under(gene.shift_low !== gene.shift_high && `${gene.shift_low} to ${gene.shift_high}`, "whole")],
  ]));
  const placed = all.filter(({ gene }) => gene.standing).sort((one, other) => one.gene.place - other.gene.place);
  fill(card, "ranking", placed.map(({ predictor, gene }) => [
    gene.rank ? `${gene.rank}. ${predictor.title}` : predictor.title,
    gene.standing,
    gene.standing === "best" ? data.missing
      : [gene.difference ?? data.missing, under(gene.adjusted_low && `${gene.adjusted_low} to ${gene.adjusted_high}`, "whole")],
    `${gene.shared_pathogenic} / ${gene.shared_benign}`,
  ]));
  if (placed.length) card.querySelector("[data-part=unranked]").remove();
  fill(card, "thresholds", all.map((one) => thresholdCells(data, name, one)));
  fill(card, "tests", scored.map((one) => [
    [one.predictor.title, under(one.predictor.thresholds_from)], testCell(one, "pp3"), testCell(one, "bp4"),
  ]));
  const { variants, calls } = data;
  const discordant = data.find(variants.gene, name).map((row) => data.row(variants, row));
  fill(card, "discordant", discordant.map((variant) => [
    [link(variant.variant, variant.clinvar), under(variant.protein_change)],
    variant.label,
    variant.stars ?? data.missing,
    Array.from({ length: variant.calls }, (_, n) => data.row(calls, variant.first_call + n))
      .map((call) => `${call.predictor} ${call.points} (${call.score})`).join(", "),
  ]));
  if (discordant.length) card.querySelector("[data-part=concordant]").remove();
  return card;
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
  const absent = `This release has no figures for a gene named ${typed}.`;
  document.getElementById("status").textContent =
    place >= 0 || !key ? "" : near.length ? "Choose a gene:" : `${absent} ${data.if_absent}`;
}

function show(gene) {
  lookup.querySelector("input").value = gene;
  return search();
}

if (lookup && "DecompressionStream" in window) {
  lookup.hidden = false;
  lookup.querySelector("input").addEventListener("input", search);
  lookup.querySelector("input").addEventListener("focus", () => (unpacking ??= unpack()));
  lookup.querySelector("form").addEventListener("submit", (event) => {
    event.preventDefault();
    if (!document.getElementById("found").firstElementChild) lookup.querySelector(".chip")?.click();
  });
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
