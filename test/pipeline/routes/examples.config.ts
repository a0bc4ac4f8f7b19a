// Every example at once, so that one pipeline serves all tests, and routes for what only a deployed function can show.
import { defineConfig, from, OutageError, sendTo, text } from 'wardwire';
import avroResults from '../../../examples/avro-results/wardwire.config.ts';
import partitions from '../../../examples/partitions/wardwire.config.ts';
import v2ToBundles from '../../../examples/v2-to-bundles/wardwire.config.ts';
import starter from '../../../templates/app/wardwire.config.ts';

const examples = [avroResults, partitions, v2ToBundles, starter];
const seen = new Set();

export const notes = sendTo('notes', text());

export default defineConfig({
  deployment: { clients: Object.assign({}, ...examples.map(({ deployment }) => deployment?.clients)) },
  routes: {
    ...Object.assign({}, ...examples.map(({ routes }) => routes)),
    notes,
    beds: from('beds').to('beds.copy'),
    signer: from(['notes', 'memos'], text())
      .run((note, { headers }) => {
        if (seen.has(note)) return;
        seen.add(note);
        if (headers.fault === 'bug') throw new TypeError(note);
        if (headers.fault === 'outage') throw new OutageError('CRM_DOWN', note);
      })
      .map(async (note, { secret }) => `${note.slice(0, 20)} ${await secret('signature')} ${process.env.WARD}`)
      .to('signed')
      .with({
        secrets: { signature: 'arn:aws:secretsmanager:us-east-1:123456789012:secret:signature-AbC123' },
        variables: { WARD: 'west' },
        groupId: 'NexJ:Ward:notes',
        flushAfter: 'record',
      }),
  },
});
