/** For a function whose schedule only keeps it active: that event is answered at once, and reaches no handler. */
export const unlessScheduled =
  <Event extends object, Context, Result>(handler: (event: Event, context: Context) => Promise<Result>) =>
  async (event: Event, context: Context): Promise<Result | undefined> =>
    'source' in event && event.source === 'aws.events' ? undefined : handler(event, context);
