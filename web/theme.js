// Light or dark. A classic script in the head, so that the first paint has the right colours.

const theme = {
  system: matchMedia('(prefers-color-scheme: dark)'),

  /** @return {?string} Storage throws where the browser blocks it. */
  remembered() {
    try {
      return localStorage.getItem('mscred-theme');
    } catch {
      return null;
    }
  },

  ofSystem() { return this.system.matches ? 'dark' : 'light'; },

  other() { return document.documentElement.dataset.theme === 'dark' ? 'light' : 'dark'; },

  show(name = this.remembered() ?? this.ofSystem()) {
    document.documentElement.dataset.theme = name;
    dispatchEvent(new Event('themechange'));
  },

  /** Choosing the system's own theme goes back to following the system. */
  toggle() {
    const name = this.other();
    this.show(name);
    try {
      if (name === this.ofSystem()) {
        localStorage.removeItem('mscred-theme');
      } else {
        localStorage.setItem('mscred-theme', name);
      }
    } catch {
      // The choice then lasts until the page is loaded again.
    }
  },
};

theme.show();
theme.system.addEventListener('change', () => theme.show());
