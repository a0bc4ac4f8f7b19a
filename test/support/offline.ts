import { offlineEnvironment } from '../../lib/tools/local/offline.ts';

Object.assign(process.env, offlineEnvironment);
// Failures that tests bring about on purpose would bury the results.
process.env.WARDWIRE_LOG_LEVEL ??= 'SILENT';
