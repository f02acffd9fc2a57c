// Signals whose names begin alike, such as gearbox_oil and gearbox_rpm, belong to one component.

const NAME_BREAK = /(?<=[\\/.:_ ])(?![\\/.:_ ])/;

/** @return {Array<?string>} Each signal's component, or null if no other signal shares it. */
function componentsOf(names) {
  const words = names.map((name) => name.split(NAME_BREAK));
  // A start that all names share, such as the plant's, tells none apart.
  let shared = 0;
  while (words.every((own) => own.length > shared + 1 && own[shared] === words[0][shared])) ++shared;
  const starts = words.map(
      (own) => own.length > shared + 1 ? own[shared].replace(/[\\/.:_ ]+$/, '') : null);
  return starts.map((start) => starts.indexOf(start) < starts.lastIndexOf(start) ? start : null);
}

/** "gearbox 72%, generator 10%", or nothing if no blamed signal is in a component. */
function componentBlame({components}, event) {
  const shares = new Map();
  for (const [signal, share] of event.blame) {
    const component = components[signal];
    if (component) shares.set(component, (shares.get(component) ?? 0) + share);
  }
  return [...shares].sort((a, b) => b[1] - a[1])
      .map(([component, share]) => `${component} ${formatShare(Math.min(share, 1))}`)
      .join(', ');
}
