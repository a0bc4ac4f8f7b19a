/** Like `Promise.all`, but throws only once nothing is running any more. */
export const finishAll = async <Work extends readonly unknown[] | []>(work: Work) => {
  await Promise.allSettled(work);
  return Promise.all(work);
};
