import { histogram, scoresByClass } from "./cohort.mjs";

const Z = 1.96;

export function calibrate(predictor) {
  const { pathogenic, benign } = scoresByClass(predictor);
  const benignCounts = histogram(benign, 10);
  const bins = histogram(pathogenic, 10).map((k, index) => {
    const n = k + benignCounts[index];
    const spread = Z * Math.sqrt((k * (n - k)) / n + (Z * Z) / 4);
    const [low, high] = [-spread, spread].map((side) => (k + (Z * Z) / 2 + side) / (n + Z * Z));
    return { k, n, fraction: k / n, low, high };
  });
  const ratio = bins[9].fraction / bins[0].fraction;
  const verified = {
    inRange: bins.every((bin) => bin.fraction >= 0 && bin.fraction <= 1),
    contained: bins.every((bin) => bin.low <= bin.fraction && bin.fraction <= bin.high),
    monotone: bins.slice(1).every((bin, index) => bin.fraction >= bins[index].fraction),
    addsUp: bins.reduce((sum, bin) => sum + bin.n, 0) === pathogenic.length + benign.length,
    separated: bins.slice(1).every((bin, index) => bin.low > bins[index].high),
    largeRatio: ratio > 50,
  };
  console.log(JSON.stringify({ bins, ratio, verified }));
}
