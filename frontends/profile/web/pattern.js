/**
 * What a search finds: the names that hold the text, in any letter case. Between slashes, it is a
 * regular expression. Otherwise it is not, since names are full of `*`, `(` and `[`.
 * @param {string} text
 * @returns {?(name: string) => boolean} Nothing if there is nothing to look for.
 */
export function matcher(text) {
  const wanted = text.trim();
  if (wanted.length > 2 && wanted.startsWith('/') && wanted.endsWith('/')) {
    try {
      const pattern = new RegExp(wanted.slice(1, -1), 'i');
      return (name) => pattern.test(name);
    } catch {
      // It is not one, so it is text.
    }
  }
  const lower = wanted.toLowerCase();
  return wanted ? (name) => name.toLowerCase().includes(lower) : null;
}

/**
 * Makes `/` go to a search box, and Escape clear it or else call `back`.
 * @param {HTMLInputElement} box
 * @param {() => void} back
 */
export function bindKeys(box, back) {
  document.addEventListener('keydown', (event) => {
    if (event.key === '/' && event.target !== box) {
      event.preventDefault();
      box.focus();
    } else if (event.key === 'Escape' && box.value) {
      box.value = '';
      box.dispatchEvent(new Event('input'));
    } else if (event.key === 'Escape') {
      back();
    }
  });
}
