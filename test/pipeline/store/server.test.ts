// The rules of the store stage, on real converter output and HAPI's JPA server. They share one start of it.
import * as fc from 'fast-check';
import { checkDay, days } from '../../chart/days.ts';
import { STORIES } from '../../chart/stories/index.ts';
import { usCoreCharts } from '../../chart/us-core.ts';
import { tellStories } from '../../chart/ward.ts';
import { startFhirServer } from '../../support/fhir-server.ts';
import { failures } from './server/failures.ts';
import { fields } from './server/fields.ts';
import { identity } from './server/identity.ts';
import { lateMessages } from './server/late-messages.ts';
import { orders } from './server/orders.ts';
import { recovery } from './server/recovery.ts';
import { statuses } from './server/statuses.ts';
import { upgrade } from './server/upgrade.ts';

const fhir = {};
beforeAll(async () => Object.assign(fhir, await startFhirServer()));
afterAll(() => fhir.stop());

describe('fields', () => fields(fhir));
describe('identity', () => identity(fhir));
describe('late messages', () => lateMessages(fhir));
describe('orders and allergies', () => orders(fhir));
describe('statuses', () => statuses(fhir));
describe('recovery', () => recovery(fhir));
describe('failures', () => failures(fhir));
describe('upgrade', () => upgrade(fhir));
describe('US Core', () => usCoreCharts(fhir));
describe('stories', () => tellStories(STORIES, fhir));

test('a hospital day gives the right charts on the server', () =>
  fc.assert(
    fc.asyncProperty(days, (day) => checkDay(day, fhir)),
    { seed: 7, numRuns: 6, endOnFailure: true },
  ));
