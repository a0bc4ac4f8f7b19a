import type { HealthcareService, Reference } from 'fhir/r4.js';
import { first, type Group, named } from '../../hl7v2/groups.ts';
import type { Segment } from '../../hl7v2/segment.ts';
import type { Context } from '../context.ts';
import { toAddress } from '../datatypes/address.ts';
import { codeKey, textOf, toCodeableConcept, vocabulary } from '../datatypes/coded.ts';
import { placesOf } from '../datatypes/location.ts';
import { toOrganization } from '../datatypes/parties.ts';
import { toContactPoint } from '../datatypes/telecom.ts';
import { LOCATION_TYPE } from '../datatypes/user-tables.ts';
import { asConcept, clearedPaths, extensionFields, toExtensions } from '../extensions.ts';
import { list } from '../lists.ts';
import { ownExtension } from '../urls.ts';

const TYPES = vocabulary({ 'v2-0260': 'B C D E L N O R' }, LOCATION_TYPE);
const EXTENSIONS = extensionFields({ 7: ['location-licence', asConcept], 8: ['location-equipment', asConcept] });
const CLEARS = { 2: 'description', 4: 'managingOrganization', 5: 'address', 6: 'telecom' };

const toCharacteristic = (lch: Segment, context: Context) => {
  lch.skip(1);
  const [name, value] = [4, 5].map((number) => toCodeableConcept(lch.field(number), context));
  if (!name || !value || lch.get(2) === 'D') return [];
  const extension = [
    { url: 'name', valueCodeableConcept: name },
    { url: 'value', valueCodeableConcept: value },
  ];
  return [{ url: ownExtension('location-characteristic'), extension }];
};

const addDepartment = (ldp: Segment, location: Reference, isActive: boolean | undefined, context: Context): void => {
  ldp.skip(1);
  const service: HealthcareService = {
    resourceType: 'HealthcareService',
    active: isActive !== false && ldp.get(6) !== 'I',
    type: ldp.map(3, toCodeableConcept, context),
    specialty: ldp.map(4, toCodeableConcept, context),
    location: [location],
    name: textOf(ldp.field(2)),
    telecom: ldp.map(11, (xtn) => toContactPoint(xtn, 'work')),
  };
  context.bundle.own(service, [location.reference, codeKey(ldp.field(2))]);
};

/** LOC, with the LCH and LDP segments that follow it. It is the same Location that a visit's PV1-3 names. */
export const addPlace = ({ head: mfe, rest }: Group, isActive: boolean | undefined, context: Context): void => {
  const loc = first(rest, 'LOC');
  mfe.skip(4);
  const pl = loc?.field(1) ?? mfe.field(4);
  const places = pl ? placesOf(pl, context) : [];
  const place = places.pop();
  if (!place) throw mfe.fault(4, 'HL7_NO_RECORD_KEY', 'the record names no place');
  let partOf: Reference | undefined;
  for (const { resource, identity } of places) partOf = context.bundle.mention({ ...resource, partOf }, identity);
  const reference = context.bundle.put(
    {
      ...place.resource,
      extension: list(
        toExtensions(loc, EXTENSIONS, context),
        named(rest, 'LCH').flatMap((lch) => toCharacteristic(lch, context)),
      ),
      status: isActive === false ? 'inactive' : isActive || mfe.get(1) === 'MAD' ? 'active' : undefined,
      description: loc?.text(2) ?? place.resource.description,
      type: loc?.map(3, (cwe) => toCodeableConcept(cwe, context, TYPES)),
      telecom: loc?.map(6, (xtn) => toContactPoint(xtn, 'work')),
      address: toAddress(loc?.field(5), context),
      managingOrganization: toOrganization(loc?.field(4), context),
      partOf,
    },
    place.identity,
    clearedPaths(loc, CLEARS, context, EXTENSIONS),
  );
  for (const ldp of named(rest, 'LDP')) addDepartment(ldp, reference, isActive, context);
};
