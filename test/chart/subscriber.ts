// The plainest subscriber: each event replaces what it held.
const textOf = (headers, name) => headers[`wardwire-${name}`].toString();

/** The resources that these records of the matching topic leave. Each resource's versions must come in order, on one key. */
export const mirrorOf = (records) => {
  const held = new Map();
  const seen = new Set();
  for (const { key, value, headers } of records) {
    const [type, id] = textOf(headers, 'resource').split('/');
    const last = held.get(`${type}/${id}`);
    const resource = textOf(headers, 'operation') === 'delete' ? undefined : JSON.parse(value);
    if (last) expect(`${key}`).toBe(last.key);
    if (last?.resource && resource && !seen.has(textOf(headers, 'event-id')))
      expect(resource.meta.versionId - last.resource.meta.versionId > 0 ? 'newer' : resource).toBe('newer');
    seen.add(textOf(headers, 'event-id'));
    held.set(`${type}/${id}`, { key: `${key}`, resource });
  }
  return [...held.values()].flatMap(({ resource }) => resource ?? []);
};

/** The references that lead nowhere. A MessageHeader describes its own moment, and is never revised. */
export const danglingIn = (resources) => {
  const known = new Set(resources.map(({ resourceType, id }) => `${resourceType}/${id}`));
  const json = JSON.stringify(resources.filter(({ resourceType }) => resourceType !== 'MessageHeader'));
  return [...json.matchAll(/"reference":"([^"]+)"/g)].map(([, to]) => to).filter((to) => !known.has(to));
};
