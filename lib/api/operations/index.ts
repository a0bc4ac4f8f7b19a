import { records, tail } from './browse.ts';
import { claim, release } from './claim.ts';
import { conflicts } from './conflicts.ts';
import { describeErrors, error, errorBytes, errors, markReplayed, replayedIds } from './errors.ts';
import { giveUp } from './give-up.ts';
import { preview } from './preview.ts';
import { countReplay, countReprocess, partitions, replay, replayArchived, reprocess } from './resend.ts';
import { send, sendUpload, startUpload } from './send.ts';
import { status } from './status.ts';
import { pause, remove, resume, subscriptions, test } from './subscriptions.ts';
import { find, follow } from './trace.ts';

/** Each is `POST /read/NAME` or `POST /change/NAME`, and the first word is the IAM permission that it takes. */
export const OPERATIONS = {
  'read/status': status,
  'read/tail': tail,
  'read/records': records,
  'read/find': find,
  'read/follow': follow,
  'read/errors': errors,
  'read/replayed-ids': replayedIds,
  'read/describe-errors': describeErrors,
  'read/error': error,
  'read/error-bytes': errorBytes,
  'read/count-replay': countReplay,
  'read/partitions': partitions,
  'read/count-reprocess': countReprocess,
  'read/conflicts': conflicts,
  'read/subscriptions': subscriptions,
  'read/preview': preview,
  'change/send': send,
  'change/start-upload': startUpload,
  'change/send-upload': sendUpload,
  'change/claim': claim,
  'change/release': release,
  'change/replay': replay,
  'change/replay-archived': replayArchived,
  'change/mark-replayed': markReplayed,
  'change/reprocess': reprocess,
  'change/give-up': giveUp,
  'change/test': test,
  'change/pause': pause,
  'change/resume': resume,
  'change/remove': remove,
} as const;

export type Operations = typeof OPERATIONS;
