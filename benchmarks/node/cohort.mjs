// The studies' cohort, read from their kind of cache: one JSON array of MyVariant documents.
import { readFileSync } from "node:fs";

const listed = (value) => (value === undefined ? [] : [value].flat());

export function scoresByClass(predictor) {
  const classes = { pathogenic: [], benign: [] };
  const seen = new Set();
  for (const document of JSON.parse(readFileSync(process.argv[2], "utf8"))) {
    const scores = listed(document.dbnsfp[predictor]?.score);
    if (seen.has(document._id) || !scores.length || listed(document.dbnsfp.aa)[0].alt === "X") continue;
    seen.add(document._id);
    const pathogenic = listed(document.clinvar.rcv).some((rcv) => /pathogenic\b/i.test(rcv.clinical_significance));
    classes[pathogenic ? "pathogenic" : "benign"].push(Math.max(...scores));
  }
  return classes;
}

export function histogram(scores, bins) {
  const counts = Array(bins).fill(0);
  for (const score of scores) counts[Math.min(bins - 1, Math.floor(score * bins))]++;
  return counts;
}
