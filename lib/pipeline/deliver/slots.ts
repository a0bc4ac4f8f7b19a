/** Lets at most `limit` tasks of one name run at once. The others wait their turn. */
export const createSlots = (limit: number) => {
  const busy = new Map<string, { running: number; waiting: (() => void)[] }>();
  return async <Result>(name: string, task: () => Promise<Result>): Promise<Result> => {
    const slots = busy.get(name) ?? { running: 0, waiting: [] };
    busy.set(name, slots);
    if (slots.running < limit) slots.running++;
    else await new Promise<void>((resolve) => slots.waiting.push(resolve));
    try {
      return await task();
    } finally {
      const next = slots.waiting.shift();
      if (next) next();
      else if (--slots.running === 0) busy.delete(name);
    }
  };
};

export type Slots = ReturnType<typeof createSlots>;
