// Shortening a function's name, as `abridged` of `pmuscope-profile` does.

const ELLIPSIS = '\u2026';
/** A C++ operator, whose signs are no brackets; an arrow; a bracket; or what comes between the parts of a path. */
const NAME_TOKENS = /(?<=^|::)operator(?:\(\)|[<>=*-]*)|->|[<>()]|::|(?<=\))\./g;

/**
 * A name's path, the function's own name, and that with what follows it but is not between brackets.
 * @param {string} name
 */
function partsOf(name) {
  let [start, depth, opened, isClosure] = [0, 0, 0, false];
  const brackets = [];
  for (const { 0: token, index } of name.matchAll(NAME_TOKENS)) {
    const after = index + token.length;
    if (token === '<' || token === '(') {
      if (depth++ === 0) opened = index;
    } else if (token === '>' || token === ')') {
      if (depth > 0 && --depth === 0) brackets.push([opened, after]);
    } else if (depth === 0 && (token === '::' || token === '.')) {
      isClosure ||= name[after] === '{';
      if (!isClosure && name[after] !== '<') start = after;
    }
  }
  const own = /^(?:operator(?:\(\)|[<>=*-]*))?.*?(?=[<(]|::|$)/s.exec(name.slice(start))?.[0].trimEnd() ?? '';
  let [end, from] = ['', start];
  for (const [open, close] of brackets) {
    if (open < start + own.length || close - open <= 3 || name.slice(open, close) === '(inlined)') continue;
    end += name.slice(from, open + 1) + ELLIPSIS;
    from = close - 1;
  }
  return [name.slice(0, start), own, end + name.slice(from)].map((part) => Array.from(part));
}

/**
 * @param {string[]} characters
 * @param {number} most
 */
function cutInMiddle(characters, most) {
  if (characters.length <= most || most === 0) return characters.slice(0, most).join('');
  const [start, end] = [Math.floor((most - 1) / 2), characters.length - Math.floor(most / 2)];
  return [...characters.slice(0, start), ELLIPSIS, ...characters.slice(end)].join('');
}

/**
 * A name in at most so many characters. The function's own name is the last part to go.
 * @param {string} name
 * @param {number} most
 */
export function abridged(name, most) {
  const characters = Array.from(name);
  if (characters.length <= most) return name;
  const [path, own, end] = partsOf(name);
  const room = most - end.length;
  if (room > 0 || (room === 0 && path.length === 0)) return cutInMiddle(path, room) + end.join('');
  if (own.length === 0) return cutInMiddle(characters, most);
  if (own.length < most && own.length < end.length) return end.slice(0, most - 1).join('') + ELLIPSIS;
  return cutInMiddle(own, most);
}
