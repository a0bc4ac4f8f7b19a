const realNow = Date.now;

/** Call it at the top of a test file. It gives a function that puts `Date.now` forward until the test ends. */
export const useClock = () => {
  afterEach(() => {
    Date.now = realNow;
  });
  return (seconds) => {
    const before = Date.now;
    Date.now = () => before() + seconds * 1000;
  };
};
