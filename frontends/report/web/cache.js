// Working a value out only once.

/**
 * The value that a map has for a key, which is made the first time.
 * @template Key, Value
 * @param {{get: (key: Key) => Value | undefined, set: (key: Key, value: Value) => unknown}} map
 * @param {Key} key
 * @param {() => Value} create
 */
export function cached(map, key, create) {
  const value = map.get(key) ?? create();
  map.set(key, value);
  return value;
}
