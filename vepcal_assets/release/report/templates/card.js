// A gene's card. The page's <template> has its parts, and each table's empty row.
const SIDES = { PP3: "pp3", BP4: "bp4" };
const under = (text, className = "") => (text ? element("small", `under ${className}`, text) : null);
const link = (text, href) => (href ? Object.assign(element("a", "", text), { href, rel: "noreferrer" }) : text);
const mark = (verdict) => element("span", `verdict ${verdict}`, verdict);
const signed = (points) => (points > 0 ? `+${points}` : `${points}`);
const codeOf = (points) => (points > 0 ? "PP3" : "BP4");
const levelName = (points) => `${codeOf(points)} ${signed(points)}`;
const listed = (names) => new Intl.ListFormat("en-GB").format(names);
const part = (card, name) => card.querySelector(`[data-part=${name}]`);

// Fills a table with a copy of its empty row for each list of cells, or removes its part of the card.
function fill(card, name, rows) {
  if (!rows.length) return part(card, name).remove();
  const empty = part(card, name).querySelector("tbody tr");
  for (const cells of rows) {
    const row = empty.cloneNode(true);
    cells.forEach((content, column) => row.cells[column].append(...[content].flat().filter((c) => c != null)));
    empty.before(row);
  }
  empty.remove();
}

// The levels that `vepcal grade` gives in the gene by the advised thresholds, the strongest first.
function levelsIn(data, { advice }, gene, key) {
  if (!advice || (!gene.answer && advice.scope && !advice.scope.includes(key))) return [];
  const cuts = gene.answer ? gene : advice.cuts;
  return data.levels
    .map((level) => ({ ...level, cut: cuts[level.points] }))
    .sort((one, other) => Math.abs(other.points) - Math.abs(one.points))
    .filter(({ cut }, place, all) => cut != null && all.findIndex((level) => level.cut === cut) === place);
}

// What the release knows of one predictor in one gene. `doubts` are the gene's own contradictions,
// and `overall` those over all genes.
function dossier(data, predictor, place) {
  const key = data.keys[place];
  const gene = data.row(predictor.genes, place);
  const levels = levelsIn(data, predictor, gene, key);
  const truth = Object.entries(predictor.truth).filter(([, genes]) => Object.hasOwn(genes, key))
    .map(([set, genes]) => ({ set, bands: genes[key] }));
  const doubts = [
    ...Object.keys(SIDES).filter((code) => gene[`${SIDES[code]}_verdict`] === "contradicted").map((code) => (
      { what: code, by: "the gene's labelled variants", covers: (points) => codeOf(points) === code })),
    ...truth.flatMap(({ set, bands }) => bands.filter((band) => band.verdict === "contradicted").map((band) => (
      { what: levelName(band.points), by: `the truth set ${set}`, covers: (points) => points === band.points }))),
  ];
  const overall = predictor.advice?.[gene.answer ? "contradicted_by_gene" : "contradicted"];
  const ownLabels = Boolean(gene.answer) || (data.genes.length === 1 && !predictor.advice?.published);
  return { name: data.genes[place], predictor, gene, levels, truth, doubts, overall, ownLabels };
}

// The best-ranked predictor that the gene does not put behind: if possible, one that outside truth has tested in it,
// and then one that it does not contradict.
function choose(all, onlyGene) {
  const usable = all.filter((one) => one.levels.length);
  const scoring = usable.filter((one) => one.gene.n_pathogenic != null || one.truth.length);
  const level = scoring.filter((one) => one.gene.standing !== "behind");
  const [first] = [...scoring, ...usable, ...all];
  // A predictor that a truth set does not score has not passed its test.
  const most = Math.max(...level.map((one) => one.truth.length));
  const tested = level.filter((one) => one.truth.length === most);
  const chosen = tested.find((one) => !one.doubts.length) ?? tested[0] ?? first;
  const leader = all[0].predictor.title;
  let why = `${leader} ranks first over all genes, but has no figures or no thresholds in this one.`;
  if (chosen === all[0] && onlyGene) {
    why = "It ranks first.";
  } else if (chosen === all[0]) {
    why = chosen.gene.standing === "best" ? "It ranks first over all genes, and in this one." : "It ranks first over all genes.";
  } else if (all[0].gene.standing === "behind") {
    why = `${leader} ranks first over all genes, but is shown to be behind in this one.`;
  } else if (all[0].doubts.length) {
    why = `${leader} ranks first over all genes, but this gene contradicts its thresholds.`;
  } else if (level.includes(all[0])) {
    why = `${leader} ranks first over all genes, but outside truth has not tested it in this one.`;
  }
  return { chosen, why: all.length > 1 ? why : "" };
}

// As points_by_row in stats/points.py: a score that is the threshold as a float32 reaches it.
function reaches(score, { points, cut }, high) {
  const narrow = Math.fround(cut);
  const equal = Math.fround(score) === narrow && Number.isFinite(narrow) && Math.abs(narrow) >= 2 ** -126;
  return equal || (points > 0 === high ? score >= Number(cut) : score <= Number(cut));
}

function cautions({ name, doubts, overall }, points) {
  const here = doubts.filter((doubt) => doubt.covers(points)).map((doubt) => doubt.by);
  return [here.length && `It is contradicted in ${name} by ${listed(here)}.`, overall[points]]
    .filter(Boolean);
}

function graded(one, typed) {
  const text = typed.trim().replace("\u2212", "-");
  const score = Number(text);
  const { limits, high, title } = one.predictor;
  if (!text) return [];
  if (!/^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text) || !Number.isFinite(score)) {
    return ["Give one number, with a point for its decimals."];
  }
  if (limits && (score < limits[0] || score > limits[1])) {
    return [`No score of ${title} lies outside ${limits[0]} to ${limits[1]}.`];
  }
  const level = one.levels.find((level) => reaches(score, level, high));
  if (!level) return [element("b", "", "0 points"), ": neither PP3 nor BP4."];
  const points = `${signed(level.points)} point${Math.abs(level.points) > 1 ? "s" : ""}`;
  const doubt = cautions(one, level.points).join(" ");
  return [element("b", "", points), `: ${codeOf(level.points)}, ${level.strength}.`, under(doubt, "warn")];
}

const rule = ({ points, cut }, high) => `${points > 0 === high ? "\u2265" : "\u2264"} ${cut}`;

function drawLadder(ladder, one) {
  for (const step of ladder.querySelectorAll("li")) {
    const level = one.levels.find(({ points }) => points === Number(step.dataset.points));
    step.className = level ? `level${level.points}` : "none";
    step.append(level ? element("b", "", rule(level, one.predictor.high)) : element("small", "", "not given"));
    if (level && cautions(one, level.points).length) step.append(element("small", "", "\u2717 contradicted"));
  }
}

function labelCell({ gene, ownLabels }, side) {
  const verdict = gene[`${side}_verdict`];
  if (gene[`${side}_pathogenic`] == null || !verdict) return "Not tested";
  const counts = `${gene[`${side}_pathogenic`]} of ${gene.n_pathogenic} pathogenic and ${gene[`${side}_benign`]} of ${gene.n_benign} benign get it`;
  // Labels that set a gene's own thresholds can contradict them, but cannot confirm them.
  return [ownLabels && verdict !== "contradicted" ? "not contradicted" : mark(verdict), under(counts)];
}

function truthCell(bands, code) {
  return bands.filter((band) => codeOf(band.points) === code).map((band) => element(
    "span", "under", `${signed(band.points)} `, mark(band.verdict), " ", element("small", "", band.counts)));
}

function contradictions({ name, doubts }) {
  return [...new Set(doubts.map((doubt) => doubt.by))].map((by) => {
    const what = doubts.filter((doubt) => doubt.by === by).map((doubt) => doubt.what);
    return `In ${name}, ${listed(what)} ${what.length > 1 ? "are" : "is"} contradicted by ${by}.`;
  });
}

function citation(data, one) {
  const { name, predictor: { title, advice, high }, gene, levels, truth } = one;
  const inOrder = [...levels].sort((a, b) => a.points - b.points);
  const overall = inOrder.filter(({ points }) => one.overall[points]).map(({ points }) => levelName(points));
  const tests = [
    gene.n_pathogenic != null && `${gene.n_pathogenic} pathogenic and ${gene.n_benign} benign variants${advice.published ? "" : ", which helped to set them"}`,
    ...truth.map(({ set }) => `the truth set ${set}`),
  ].filter(Boolean);
  return [
    data.simulated && "All data were simulated.",
    `Missense variants in ${name} were graded with ${title}, by ${advice.name.replace("this release's", "locally calibrated")}`,
    `at a prior of ${advice.prior}: ${inOrder.map((level) => `${levelName(level.points)} at ${rule(level, high)}`).join(", ")}.`,
    tests.length ? `In this gene they were checked against ${tests.join(", and against ")}` : "They were not checked in this gene",
    `(${data.release}).`,
    ...contradictions(one),
    overall.length && `Over all genes, ${listed(overall)} ${overall.length > 1 ? "are" : "is"} contradicted.`,
  ].filter(Boolean).join(" ");
}

// The part of the card that is about one predictor.
function sheet(data, one) {
  const { name, predictor: { title, advice }, gene } = one;
  if (!one.levels.length) return element("p", "", `This release has no thresholds to apply for ${title} in ${name}.`);
  const card = document.getElementById("sheet").content.cloneNode(true);
  const lacking = advice.options.endsWith("--by-gene") ? `${name} has none of its own, so it takes the genome-wide ones.` : "";
  const own = gene.answer?.replace(/^Its /, () => `${name}'s `) ?? lacking;
  part(card, "set").append(element("b", "", `${title}: ${advice.name}.`), ` ${advice.because} ${own}`);
  part(card, "doubts").textContent = contradictions(one).join(" ");
  drawLadder(part(card, "ladder"), one);
  const box = card.querySelector("input"), output = card.querySelector("output");
  box.addEventListener("input", () => output.replaceChildren(...graded(one, box.value).filter((c) => c != null)));
  part(card, "options").textContent = `vepcal grade ${advice.options}`;
  fill(card, "tests", [
    ...(gene.n_pathogenic == null ? [] : [["The release's labels", labelCell(one, "pp3"), labelCell(one, "bp4")]]),
    ...one.truth.map(({ set, bands }) => [`Truth set ${set}`, truthCell(bands, "PP3"), truthCell(bands, "BP4")]),
  ]);
  part(card, "citation").textContent = citation(data, one);
  return card;
}

function verdictOn(one) {
  const { name, predictor: { title, advice }, doubts } = one;
  if (!one.levels.length) return `No thresholds are fit to apply in ${name}.`;
  const left = one.levels.filter(({ points }) => !doubts.some((doubt) => doubt.covers(points)));
  if (!left.length) return `Do not rely on ${title} in ${name}.`;
  const sides = doubts.map((doubt) => doubt.what).filter((what) => what in SIDES);
  const doubted = new Set([...sides, ...doubts.map(({ what }) => what).filter((what) => !sides.includes(what.slice(0, 3)))]);
  const review = left.filter(({ points }) => one.overall[points]).map(({ points }) => levelName(points));
  return `Use ${title} with ${advice.name}${doubted.size ? `, but do not rely on its ${listed(doubted)}` : ""}.`
    + (review.length ? ` Review ${listed(review)}, which a test over all genes contradicts.` : "");
}

function geneCard(data, place) {
  const name = data.genes[place];
  const card = document.getElementById("card").content.cloneNode(true);
  for (const slot of card.querySelectorAll("[data-name]")) slot.textContent = name;
  const all = data.predictors.map((predictor) => dossier(data, predictor, place));
  const { chosen, why } = choose(all, data.genes.length === 1);
  part(card, "verdict").textContent = verdictOn(chosen);
  part(card, "why").textContent = chosen.levels.length ? why : "";
  const menu = card.querySelector("select"), slot = part(card, "sheet");
  menu.append(...all.map((one) => new Option(one.predictor.title, "", false, one === chosen)));
  menu.parentElement.hidden = all.length === 1;
  menu.addEventListener("change", () => slot.replaceChildren(sheet(data, all[menu.selectedIndex])));
  slot.append(sheet(data, chosen));

  // With one gene, its ranking is the page's own.
  const placed = all.filter(({ gene }) => gene.standing && data.genes.length > 1)
    .sort((one, other) => one.gene.place - other.gene.place);
  fill(card, "ranking", placed.map(({ predictor, gene }) => [
    gene.rank ? `${gene.rank}. ${predictor.title}` : predictor.title,
    gene.standing,
    gene.standing === "best" ? data.missing
      : [gene.difference ?? data.missing, under(gene.adjusted_low && `${gene.adjusted_low} to ${gene.adjusted_high}`, "whole")],
    `${gene.shared_pathogenic} / ${gene.shared_benign}`,
  ]));
  const { variants, calls } = data;
  fill(card, "discordant", data.find(variants.gene, name).map((row) => data.row(variants, row)).map((variant) => [
    [link(variant.variant, variant.clinvar), under(variant.protein_change)],
    variant.label,
    variant.stars ?? data.missing,
    Array.from({ length: variant.calls }, (_, n) => data.row(calls, variant.first_call + n))
      .map((call) => `${call.predictor} ${call.score}`).join(", "),
  ]));
  return card;
}
