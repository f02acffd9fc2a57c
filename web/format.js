// Times, sizes and readings as text. Every time is the data's own or UTC, as in the report.

export const NOTHING = '–';

export function capitalized(text) { return text.charAt(0).toUpperCase() + text.slice(1); }

/** @param {?string} time As the server writes it: a date, or a plain number. */
export function formatTime(time) {
  return time ? time.replace('T', ' ').replace(/Z$/, ' UTC') : NOTHING;
}

/** @param {?string} instant By the server's clock, whose fractions of a second help nobody. */
export function formatInstant(instant) { return formatTime(instant?.replace(/\.\d+/, '')); }

/** A place on a chart: milliseconds if the stream has dates, else a plain number. */
export function formatAt(at, dated) {
  if (!dated) return formatNumber(at, 15);
  return formatTime(new Date(at).toISOString().replace(/(\.000)?Z$/, ''));
}

/** @param {?string} instant */
export function formatAge(instant) {
  if (!instant) return 'never';
  const seconds = Math.round((Date.now() - Date.parse(instant)) / 1000);
  const unit = [86400, 3600, 60].find((length) => length <= seconds) ?? 1;
  return seconds < 3 ? 'just now' : `${formatDuration(seconds - seconds % unit)} ago`;
}

/** @param {?number} score */
export function formatScore(score) {
  if (!Number.isFinite(score)) return NOTHING;
  return score >= 0.01 && score < 100 ? score.toFixed(2) : formatNumber(score);
}

export function formatBytes(bytes) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return `${formatNumber(bytes / 1000 ** power)} ${['bytes', 'kB', 'MB', 'GB', 'TB'][power]}`;
}

/**
 * Enough digits to tell two values apart, even for a signal such as 50 Hz that moves little.
 * @param {?number} first
 * @param {?number} second
 */
export function digitsBetween(first, second) {
  const lost = Math.log10(Math.abs(second / ((first ?? 0) - second)));
  return Number.isFinite(lost) ? Math.min(15, 3 + Math.max(0, Math.floor(lost))) : 3;
}

export function withUnit(text, unit) { return unit ? `${text} ${unit}` : text; }
