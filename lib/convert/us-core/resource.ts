// A resource as US Core asks for it. It is worked out from the resource alone, so the chart can do it after its merge.
import type { DiagnosticReport, DocumentReference, FhirResource, Identifier, Provenance } from 'fhir/r4.js';
import type { Resource } from '../../fhir/resource.ts';
import { ABSENT } from '../datatypes/absent.ts';
import { LOINC } from '../datatypes/code-systems.ts';
import { conceptOf } from '../datatypes/coded.ts';
import { codesIn, hasCode, withCodings } from '../datatypes/codings.ts';
import { list, table } from '../lists.ts';
import { terminology } from '../urls.ts';
import { missingIn, UNKNOWN_TYPE } from './fillers.ts';
import { unlessMalformed, withClaim } from './judge.ts';
import { extensionsWithRace } from './race.ts';
import { vitalSignElements } from './vital-signs.ts';

/** Table 0270 in LOINC, which has nothing as wide as "cardiodiagnostics". */
const DOCUMENT_TYPES = table({
  AR: '18743-5',
  CN: '11488-4',
  DI: '18748-4',
  DS: '18842-5',
  ED: '34111-5',
  HP: '34117-2',
  OP: '11504-8',
  PC: '34788-0',
  PH: '34117-2',
  PN: '28570-0',
  PR: '11506-3',
  SP: '11526-1',
  TS: '18761-7',
});

/** Radiology, cardiology and pathology, with their sections in table 0074. */
const REPORT_CATEGORIES = Object.entries({
  'LP29684-5': ['CT', 'NMR', 'NMS', 'OUS', 'RAD', 'RUS', 'RX', 'VUS', 'XRC'],
  'LP29708-2': ['CTH', 'CUS', 'EC'],
  'LP7839-6': ['CP', 'SP'],
});

const reportCategories = ({ category }: DiagnosticReport) => {
  const sections = codesIn(category, terminology('v2-0074'));
  const added = REPORT_CATEGORIES.filter(
    ([code, own]) => own.some((each) => sections.includes(each)) && !hasCode(category, LOINC, code),
  );
  return list(
    category,
    added.map(([code]) => conceptOf(LOINC, code)),
  );
};

/** A file in a result has that result's code, which in LOINC need not be one for a document. TXA-2's is. */
const documentType = ({ type, masterIdentifier }: DocumentReference) => {
  const known = codesIn(type, LOINC).some(
    (code) => masterIdentifier || DOCUMENT_TYPES.values().some((each) => each === code),
  );
  if (!type || known) return type;
  const code = DOCUMENT_TYPES.get(codesIn(type, terminology('v2-0270'))[0] ?? '');
  return withCodings(type, code ? { system: LOINC, code } : UNKNOWN_TYPE);
};

/** A driver's licence has no system. */
const withSystems = (identifiers: Identifier[] | undefined) =>
  identifiers?.map((each) => (each.system ? each : { ...each, _system: ABSENT }));

/** Whoever entered an event did so for the facility that is its author. */
const agentsOf = ({ agent }: Provenance) => {
  const author = agent.find(({ type }) => hasCode(type, terminology('provenance-participant-type'), 'author'))?.who;
  return agent.map((each) =>
    each.who.type === 'Practitioner' && author?.type === 'Organization' ? { onBehalfOf: author, ...each } : each,
  );
};

/** The elements that US Core words otherwise. One that is undefined is left out. */
const translated = (resource: FhirResource): object => {
  switch (resource.resourceType) {
    case 'Patient':
      return { extension: extensionsWithRace(resource), identifier: withSystems(resource.identifier) };
    case 'Practitioner':
      return { name: resource.name?.map((name) => (name.family ? name : { ...name, _family: ABSENT })) };
    case 'Observation':
      return vitalSignElements(resource);
    case 'DiagnosticReport':
      return { category: reportCategories(resource) };
    case 'DocumentReference':
      return { type: documentType(resource) };
    case 'Provenance':
      return { agent: agentsOf(resource) };
    default:
      return {};
  }
};

/** The resource with US Core's codes and fillers, and with its claim if it then meets its profile. */
export const toUsCore = (resource: Resource): Resource => {
  const elements = Object.entries({ ...resource, ...unlessMalformed(() => translated(resource as FhirResource), {}) });
  const coded = Object.fromEntries(elements.filter(([, value]) => value !== undefined)) as Resource;
  return withClaim(Object.assign(coded, ...missingIn(coded).map(({ filler }) => filler)));
};
