// Sizes, counts and durations are spelled as model/units.cc spells them, so that a figure reads the same
// in the story and on a chart.

export const SECOND = 1e6;

const GROUPED = new Intl.NumberFormat("en-US");
const DECIMALS = [0, 1, 2].map(
  (digits) =>
    new Intl.NumberFormat("en-US", {
      minimumFractionDigits: digits,
      maximumFractionDigits: digits,
      roundingMode: "halfEven",
      useGrouping: false,
    }),
);

/** @param {number} bytes */
export function formatSize(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  let power = 0;
  for (; Math.abs(bytes) >= 1023.5 && power + 1 < units.length; power++) bytes /= 1024;
  const decimals = (power >= 3 ? 1 : 0) + (power >= 2 && Math.abs(bytes) < 9.95 ? 1 : 0);
  return `${DECIMALS[decimals].format(bytes)} ${units[power]}`;
}

/** @param {number} count */
export function formatCount(count) {
  return GROUPED.format(count);
}

/**
 * @param {number} value
 * @param {Measure} measure
 */
export function formatMeasure(value, measure) {
  if (measure === "percent") return `${value}%`;
  return measure === "bytes" ? formatSize(value) : formatCount(value);
}

/** @param {number} micros */
export function formatLength(micros) {
  const seconds = micros / SECOND;
  if (micros < 1000) return `${micros} µs`;
  if (seconds < 0.9995) return `${DECIMALS[0].format(micros / 1000)} ms`;
  if (seconds < 120) return `${DECIMALS[seconds < 9.95 ? 1 : 0].format(seconds)} s`;
  if (seconds < 7200) return `${DECIMALS[0].format(seconds / 60)} min`;
  return `${DECIMALS[0].format(seconds / 3600)} h`;
}
