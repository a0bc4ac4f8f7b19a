type Write<Item> = (items: readonly Item[]) => Promise<void>;

/** Lets what arrives during one write share the next, so that many callers cost few requests and no waiting. */
export const groupCommit = <Item>(write: Write<Item>): Write<Item> => {
  let gathering: { groups: (readonly Item[])[]; done: Promise<void> } | undefined;
  let previous: Promise<unknown> = Promise.resolve();
  return (items) => {
    if (!gathering) {
      const groups: (readonly Item[])[] = [];
      const done = previous
        // The other callers of this turn get their say first.
        .then(() => new Promise(setImmediate))
        .then(() => {
          gathering = undefined;
          return write(groups.flat());
        });
      gathering = { groups, done };
      previous = done.catch(() => {});
    }
    gathering.groups.push(items);
    return gathering.done;
  };
};
