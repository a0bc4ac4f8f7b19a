import { adt, message, OBR, ORC, PID } from '../../../convert/kit.ts';
import { unique } from '../messages.ts';
import { ofType, storePipeline } from '../pipeline.ts';

export const orders = (fhir) => {
  const sender = () => {
    const pipeline = storePipeline(fhir.url);
    const pid = PID({ 3: `${unique()}^^^MERCY^MR` });
    return { pid, send: pipeline.send, order: (...segments) => pipeline.send(message('ORM^O01', pid, ...segments)) };
  };
  const service = (control, code) => [ORC({ 1: control }), OBR({ 3: '', 4: `${code}^^L`, 25: '' })];
  const changes = (events) =>
    ofType(events, 'ServiceRequest')
      .map(({ operation, resource }) => `${operation} ${resource.code.coding[0].code} ${resource.status}`)
      .sort();

  test('a cancel reaches the one service that it names of a shared number, and an ORC alone the rest', async () => {
    const { order } = sender();
    await order(...service('NW', 'K'), ...service('NW', 'NA'), ...service('NW', 'CL'));
    expect(changes(await order(...service('CA', 'NA')))).toEqual(['update NA revoked']);
    expect(changes(await order(ORC({ 1: 'CA' })))).toEqual(['update CL revoked', 'update K revoked']);
  });

  test('a cancel reaches an order with a number of its own, whatever it calls the service', async () => {
    const { order } = sender();
    await order(...service('NW', 'K'));
    expect(changes(await order(...service('OC', 'POT')))).toEqual(['update POT revoked']);
  });

  test('an allergy that was withdrawn and is listed again stands', async () => {
    const { pid, send } = sender();
    await send(adt('A60', pid, 'IAM|1||7980^^RXNORM|||D'));
    const [{ resource }] = ofType(await send(adt('A08', pid, 'AL1|1||7980^^RXNORM')), 'AllergyIntolerance');
    expect([resource.clinicalStatus.coding[0].code, resource.verificationStatus]).toEqual(['active', undefined]);
  });
};
