/** Loads each key once, however many ask at a time, and keeps it for `keepMs`. A failure is not kept. */
export const remember = <Key, Value>(load: (key: Key) => Promise<Value>, keepMs = Number.POSITIVE_INFINITY) => {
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

/** Makes the value at the first call. */
export const once = <Value>(make: () => Value): (() => Value) => {
  let made: { value: Value } | undefined;
  return () => {
    made ??= { value: make() };
    return made.value;
  };
};
