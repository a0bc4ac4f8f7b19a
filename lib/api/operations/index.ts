import { records, tail } from './browse.ts';
import { conflicts } from './conflicts.ts';
import { describeErrors, error, errorBytes, errors, giveUp, markReplayed, replayedIds } from './errors.ts';
import { preview } from './preview.ts';
import {
  countReplay,
  countReprocess,
  partitions,
  releaseClaim,
  replay,
  replayArchived,
  reprocess,
  takeClaim,
} from './resend.ts';
import { send, sendUpload, startUpload } from './send.ts';
import { status } from './status.ts';
import { pause, remove, resume, subscriptions, test } from './subscriptions.ts';
import { find, follow } from './trace.ts';

/** Each is served as `POST /read/NAME` or `POST /change/NAME`. IAM grants the two prefixes separately. */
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
  'change/claim': takeClaim,
  'change/release': releaseClaim,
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
