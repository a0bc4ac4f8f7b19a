// The page's questions, put to the real API on topics in memory.

import { createConverter } from '../../../lib/convert/converter.ts';
import { tickFor } from '../../../lib/pipeline/deliver/tick.ts';
import { createActions } from '../../../lib/tools/console/actions/index.ts';
import { memoryApi } from '../../api/memory.ts';

test("a message is shown in its feed's character set, stored or tried", async () => {
  const converter = createConverter({ config: { feeds: { NORTH: { charset: 'ISO-8859-2' } } }, timezone: 'UTC' });
  const api = memoryApi({ converter });
  const lines = ['MSH|^~\\&|ADT|NORTH|||20260101120000+0000||ADT^A31|M1|P|2.5.1', 'PID|1||7^^^NORTH^MR||\xA3uk'];
  api.append({ topic: 'hl7', value: Buffer.from(lines.join('\r'), 'latin1') });
  const { message, preview } = createActions(api.client);
  const { record } = await message.run({ origin: 'hl7:0:0' });
  const { messages } = await preview.run({ origin: 'hl7:0:0' });
  for (const text of [record.document.segments[1].raw, messages[0].text]) expect(text).toMatch(/\|Łuk$/);
});

test("deliver's rate counts notifications, and not the ticks that wake it", async () => {
  const api = memoryApi();
  const place = { topic: 'delivery', partition: 0 };
  for (const record of [tickFor(place), { ...place, value: '{}' }, tickFor(place)])
    api.append({ ...record, timestamp: Date.now() });
  const { stages } = await createActions(api.client).status.run({});
  expect(stages.find(({ stage }) => stage === 'deliver').perMinute).toBe(1);
});
