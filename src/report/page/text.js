// Words, numbers and elements. Users' text reaches the page as text nodes, never as markup.

const byId = (id) => document.getElementById(id);

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(Node|string)} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function setText(id, text) { byId(id).textContent = text; }

/** @return {!ArrayBuffer} */
function fromBase64(text) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; ++i) bytes[i] = binary.charCodeAt(i);
  return bytes.buffer;
}

/** Whole numbers keep all their digits. */
function formatNumber(value, digits = 3) {
  const size = Math.abs(value);
  if (size >= 1e15 || (size > 0 && size < 1e-4)) {
    return Number(value.toPrecision(digits)).toExponential();
  }
  return value.toLocaleString(
      'en', size >= 10 ** digits ? {maximumFractionDigits: 0} : {maximumSignificantDigits: digits});
}

/** "1 row", "12,000 rows". */
function counted(count, noun) { return `${formatNumber(count)} ${noun}${count === 1 ? '' : 's'}`; }

/** Never rounds a part to nothing or to the whole. */
function formatShare(share) {
  if (share > 0 && share < 0.001) return 'under 0.1%';
  if (share < 1 && share > 0.99) return 'over 99%';
  return `${formatNumber(100 * share, 2)}%`;
}

/** In the two largest units: "2 h 40 min". */
function formatDuration(seconds) {
  if (seconds < 59.5) return `${formatNumber(seconds)} s`;
  const whole = Math.round(seconds);
  const parts = [whole / 86400, whole / 3600 % 24, whole / 60 % 60, whole % 60].map(Math.floor);
  const largest = parts.findIndex((part) => part > 0);
  const texts = ['d', 'h', 'min', 's'].map((unit, i) => parts[i] && `${parts[i]} ${unit}`);
  return texts.slice(largest, largest + 2).filter(Boolean).join(' ');
}

/** "a", "a and b", "a, b and c". */
function listed(names) { return new Intl.ListFormat('en-GB').format(names); }
