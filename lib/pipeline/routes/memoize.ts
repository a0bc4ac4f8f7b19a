/** Caches `load` by key for `keepMs`. Concurrent calls share one load, and a failure is not cached. */
export const memoize = <Key, Value>(load: (key: Key) => Promise<Value>, keepMs = Number.POSITIVE_INFINITY) => {
  const kept = new Map<Key, { value: Promise<Value>; until: number }>();
  return (key: Key): Promise<Value> => {
    const known = kept.get(key);
    if (known && Date.now() < known.until) return known.value;
    const value = load(key);
    kept.set(key, { value, until: Date.now() + keepMs });
    value.catch(() => kept.delete(key));
    return value;
  };
};

/** Calls `make` on first use, and returns the same value from then on. */
export const once = <Value>(make: () => Value): (() => Value) => {
  let made: { value: Value } | undefined;
  return () => {
    made ??= { value: make() };
    return made.value;
  };
};
