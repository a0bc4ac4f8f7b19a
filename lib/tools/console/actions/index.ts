import { z } from 'zod';
import type { Connected } from '../../../api/client/connect.ts';
import { readStatus } from '../../../api/client/status.ts';
import { MAIN_LINE } from '../../../pipeline/topology/stages.ts';
import { action } from './action.ts';
import { errorActions } from './errors.ts';
import { messageActions } from './messages.ts';
import { previewActions } from './preview.ts';
import { subscriptionActions } from './subscriptions.ts';

/** All that the page can ask for. Each is `POST /actions/NAME`; the rest of the API is out of its reach. */
export const createActions = (pipeline: Connected) => ({
  name: action(z.object({}), async () => pipeline.name),
  // The page is built without the rest of the source, so it is told the order of the stages.
  status: action(z.object({}), async () => ({ ...(await readStatus(pipeline)), mainLine: MAIN_LINE })),
  ...messageActions(pipeline),
  ...errorActions(pipeline),
  ...subscriptionActions(pipeline),
  ...previewActions(pipeline),
});

type Actions = ReturnType<typeof createActions>;
export type ActionName = keyof Actions;
export type Question<Name extends ActionName> = z.input<Actions[Name]['input']>;
export type Answer<Name extends ActionName> = Awaited<ReturnType<Actions[Name]['run']>>;
