export const SECOND = 1e6;

/** @param {number} bytes */
export function formatSize(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  let power = 0;
  for (; Math.abs(bytes) >= 1023.5 && power + 1 < units.length; power++) bytes /= 1024;
  const decimals = (power >= 3 ? 1 : 0) + (power >= 2 && Math.abs(bytes) < 9.95 ? 1 : 0);
  return `${Number(bytes.toFixed(decimals))} ${units[power]}`;
}

/** @param {number} count */
export function formatCount(count) {
  return count.toLocaleString("en-US");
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
  if (micros < 1000) return `${micros} µs`;
  if (micros < SECOND) return `${Math.round(micros / 1000)} ms`;
  if (micros < 120 * SECOND) return `${(micros / SECOND).toFixed(1)} s`;
  return `${Math.round(micros / 60 / SECOND)} min`;
}

/**
 * A moment, in UTC where there is an origin and else from the start, fine enough to tell `step` apart.
 * @param {number} micros
 * @param {number | null} origin
 * @param {number} step
 */
export function formatMoment(micros, origin, step) {
  const decimals = Math.min(3, Math.max(0, Math.ceil(-Math.log10(step / SECOND))));
  if (origin === null && micros < 60 * SECOND) return `${(micros / SECOND).toFixed(decimals)} s`;
  const clock = new Date(Math.round((origin ?? 0) * 1000 + micros / 1000)).toISOString();
  const text = clock.slice(11, decimals > 0 ? 20 + decimals : 19);
  return origin === null ? text.replace(/^00:0?/, "") : text;
}
