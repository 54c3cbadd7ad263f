import { histogram, scoresByClass } from "./cohort.mjs";

function shape(scores) {
  const n = scores.length;
  const mean = scores.reduce((sum, score) => sum + score, 0) / n;
  let [second, third, fourth] = [0, 0, 0];
  for (const score of scores) {
    const square = (score - mean) * (score - mean);
    second += square / n;
    third += (square * (score - mean)) / n;
    fourth += (square * square) / n;
  }
  const [skewness, kurtosis] = [third / second ** 1.5, fourth / second ** 2 - 3];
  const coefficient = (skewness ** 2 + 1) / (kurtosis + (3 * (n - 1) ** 2) / ((n - 2) * (n - 3)));
  const counts = histogram(scores, 20);
  const modes = counts.filter((count, index) => count > counts[index - 1] && count > counts[index + 1]);
  return { n, mean, sd: Math.sqrt(second), skewness, kurtosis, coefficient, counts, modes };
}

const classes = scoresByClass("alphamissense");
const [combined, pathogenic, benign] = [
  classes.pathogenic.concat(classes.benign),
  classes.pathogenic,
  classes.benign,
].map(shape);
const verified = {
  bimodal: [combined, pathogenic, benign].every((subset) => subset.coefficient > 0.555),
  ordered: pathogenic.mean > benign.mean,
  wideGap: pathogenic.mean - benign.mean > 0.5,
  benignModes: benign.modes.length >= 2,
  negativeSkew: pathogenic.skewness < 0,
  sizesMatch: combined.counts.reduce((sum, count) => sum + count) === pathogenic.n + benign.n,
};
console.log(JSON.stringify({ combined, pathogenic, benign, verified }));
