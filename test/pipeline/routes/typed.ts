// Never run: types.test.ts compiles it, and each expected error must be one.
import { avro, defineConfig, fhir, from, hl7v2, json, resourceMessage, sendTo, smileMessage, text } from 'wardwire';
import { createSender } from 'wardwire/sender';
import { z } from 'zod';

const visit = json(z.object({ ward: z.string(), days: z.number().default(1) }));
const result = avro({
  type: 'record',
  name: 'Result',
  fields: [
    { name: 'status', type: { type: 'enum', name: 'Status', symbols: ['F', 'P'] } },
    { name: 'at', type: { type: 'long', logicalType: 'timestamp-millis' } },
    { name: 'notes', type: ['null', { type: 'array', items: 'string' }], default: null },
  ],
});

defineConfig({
  routes: {
    a: from('in', visit)
      .map(async ({ days }) => ({ ward: days.toFixed() }))
      .to('out', visit, { key: ({ ward }) => ward }),
    b: from('in', result)
      .map(({ at, notes }) => notes?.join() ?? at.toFixed())
      .to('out', text('latin1')),
    c: from('in', hl7v2())
      .hl7ToFhir()
      .store()
      .flatMap(({ entry = [] }) => entry)
      .to('out', json()),
    d: from('in', fhir())
      .filter((resource) => resource.resourceType === 'Patient')
      .map(({ birthDate }) => birthDate),
    e: from('in', resourceMessage())
      .to('out', resourceMessage())
      .to('other', { partition: ({ id }) => id.length }),
    f: from('in', smileMessage()).run((event) => event.type),
    g: from('in', fhir('Bundle')).store().to('out', fhir()),
    h: from('in').store().hl7ToFhir(),
    i: from('in', hl7v2())
      .filter((_, { isTombstone }) => !isTombstone)
      .run((message) => message.find('PID')?.set(19, ''))
      .to('out', hl7v2()),
    j: from('in', avro(JSON.parse('"string"'))).to('out', avro(JSON.parse('"string"'))),
  },
});

// @ts-expect-error There is no such field.
from('in', visit).map(({ bed }) => bed);
// @ts-expect-error The notes may be null.
from('in', result).map(({ notes }) => notes.length);
// @ts-expect-error A visit is no result.
from('in', visit).to('out', result);
// @ts-expect-error A visit is no HL7 message.
from('in', visit).hl7ToFhir();
// @ts-expect-error A patient is no bundle.
from('in', fhir('Patient')).store();
// @ts-expect-error A key is text.
from('in', visit).to('out', { key: ({ days }) => days });
// @ts-expect-error There is no such setting.
from('in').with({ environments: { staging: { batchsize: 1 } } });

const sender = createSender(sendTo('out', result, { key: ({ status }) => status }), { settings: '' });
await sender.send({ status: 'F', at: 0 });
// @ts-expect-error There is no such status.
await sender.send({ status: 'X', at: 0 });
