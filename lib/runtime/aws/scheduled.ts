/** Wraps a handler so that it skips the scheduled event, whose only purpose is to keep the function active. */
export const unlessScheduled =
  <Event extends object, Context, Result>(handler: (event: Event, context: Context) => Promise<Result>) =>
  async (event: Event, context: Context): Promise<Result | undefined> =>
    'source' in event && event.source === 'aws.events' ? undefined : handler(event, context);
