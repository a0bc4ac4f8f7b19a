import type { Address, ContactPoint, Device, Identifier, Organization, Practitioner, Reference } from 'fhir/r4.js';
import type { Field } from '../../hl7v2/field.ts';
import type { Context } from '../context.ts';
import { derivedIdentity, type Identity } from '../identity.ts';
import { list } from '../lists.ts';
import { senderSystem, systemOf, toSystem } from './authority.ts';
import { isOid } from './code-systems.ts';
import { identifierType, isPlaceholder, nationalSystem, toEntityIdentifier } from './identifier.ts';
import { displayOf, nameAt } from './name.ts';

// People, organizations and devices that a message names. Each is added as a mention, and its reference returned.

const mentionPerson = (field: Field, system: string | undefined, type: string | undefined, context: Context) => {
  const value = field.get(1);
  const name = nameAt(field, 2, field.size > 11 ? field.get(10) : undefined, field.get(21));
  const display = displayOf(name);
  if (!value || isPlaceholder(value)) return display ? { display } : undefined;
  const identifier = { type: identifierType(type), system: system ?? senderSystem(context), value };
  const practitioner: Practitioner = { resourceType: 'Practitioner', identifier: [identifier], name: list(name) };
  const reference = context.bundle.mention(practitioner, identifier);
  reference.display = display;
  return reference;
};

const fromXcn = (xcn: Field, context: Context): Reference | undefined => {
  const type = xcn.get(13)?.toUpperCase();
  return mentionPerson(xcn, toSystem(xcn.part(9), context) ?? nationalSystem(type), type, context);
};

const fromCnn = (cnn: Field, context: Context): Reference | undefined =>
  mentionPerson(cnn, systemOf(cnn.get(9), cnn.get(10), context), undefined, context);

/** XCN. A name alone is no identity, so it gives a reference with only a display. */
export const toPractitioner = (xcn: Field | undefined, context: Context): Reference | undefined =>
  xcn && context.once(xcn, fromXcn);

/** NDL, whose first component is the person. Many senders write an XCN there instead. */
export const toNamedPractitioner = (ndl: Field | undefined, context: Context): Reference | undefined => {
  const cnn = ndl?.part(1);
  if (cnn && cnn.size > 1) return context.once(cnn, fromCnn);
  return /^\d/.test(ndl?.get(2) ?? '') ? cnn && context.once(cnn, fromCnn) : toPractitioner(ndl, context);
};

/** An organization without an identifier is known by its name, to this sender alone. */
export const mentionOrganization = (
  name: string | undefined,
  identifier: (Identifier & Identity) | undefined,
  context: Context,
  identity: Identity | undefined = identifier,
): Reference | undefined => {
  if (!name && !identifier) return undefined;
  const organization: Organization = { resourceType: 'Organization', identifier: list(identifier), name };
  const reference = context.bundle.mention(
    organization,
    identity ?? derivedIdentity('Organization', [context.sender, name]),
  );
  reference.display = name;
  return reference;
};

const fromXon = (xon: Field, context: Context): Reference | undefined => {
  const value = xon.get(10) ?? xon.get(3);
  const type = xon.get(7)?.toUpperCase();
  const system = toSystem(xon.part(6), context) ?? nationalSystem(type) ?? senderSystem(context);
  const identifier = value && !isPlaceholder(value) ? { type: identifierType(type), system, value } : undefined;
  return mentionOrganization(xon.get(1), identifier, context);
};

/** XON. */
export const toOrganization = (xon: Field | undefined, context: Context): Reference | undefined =>
  xon && context.once(xon, fromXon);

const fromHd = (hd: Field, context: Context): Reference | undefined => {
  // The universal id shows its own type.
  hd.skip(3);
  const id = hd.get(2);
  if (!id) return mentionOrganization(hd.get(1), undefined, context);
  const identifier = isOid(id)
    ? { system: 'urn:ietf:rfc:3986', value: `urn:oid:${id}` }
    : {
        system: hd.get(3) === 'CLIA' ? (systemOf('CLIA', undefined, context) as string) : senderSystem(context),
        value: id,
      };
  return mentionOrganization(hd.get(1), identifier, context);
};

/** HD, as a facility. */
export const toFacility = (hd: Field | undefined, context: Context): Reference | undefined =>
  hd && context.once(hd, fromHd);

const fromCwe = (cwe: Field, context: Context): Reference | undefined => {
  const value = cwe.get(1);
  const system = systemOf(cwe.get(3), undefined, context) ?? senderSystem(context);
  return mentionOrganization(cwe.get(2), value ? { system, value } : undefined, context);
};

/** CWE, as an organization such as a producer or a manufacturer. */
export const toCodedOrganization = (cwe: Field | undefined, context: Context): Reference | undefined =>
  cwe && context.once(cwe, fromCwe);

/** Gives a mentioned person or organization the addresses and numbers that other fields hold, where it has none yet. */
export const addContactDetails = (
  party: Reference | undefined,
  address: Address[] | undefined,
  telecom: ContactPoint[] | undefined,
  context: Context,
): void => {
  const resource = address || telecom ? context.bundle.find<Practitioner | Organization>(party) : undefined;
  if (!resource) return;
  // FHIR forbids an organization to have a home.
  const allowed = <Item extends Address | ContactPoint>(item: Item): Item =>
    resource.resourceType === 'Organization' && item.use === 'home' ? { ...item, use: undefined } : item;
  resource.address ??= address?.map(allowed);
  resource.telecom ??= telecom?.map(allowed);
};

const fromEi = (ei: Field, context: Context): Reference | undefined => {
  const identifier = toEntityIdentifier(ei, context);
  if (!identifier) return undefined;
  const device: Device = { resourceType: 'Device', identifier: [identifier] };
  return context.bundle.mention(device, identifier);
};

/** EI, as a piece of equipment. */
export const toDevice = (ei: Field | undefined, context: Context): Reference | undefined =>
  ei && context.once(ei, fromEi);
