export const BASE = 'https://wardwire.dev/fhir/';

/** The version of docs/bundles.md, and the system of the tag by which a bundle states it. */
export const BUNDLE_FORMAT = 2;
export const BUNDLE_FORMAT_SYSTEM = `${BASE}CodeSystem/bundle-format`;

/** The URL of one of our own extensions. */
export const ownExtension = (name: string): string => `${BASE}StructureDefinition/${name}`;
/** The URL of an extension that FHIR itself defines. */
export const coreExtension = (name: string): string => `http://hl7.org/fhir/StructureDefinition/${name}`;
/** The URL of one of HL7's code systems, such as `v3-ActCode` or `v2-0203`. */
export const terminology = (name: string): string => `http://terminology.hl7.org/CodeSystem/${name}`;

const PLAIN = /^[\w-][\w.-]*$/;

/** A sender's text as one step of a URL's path. */
export const pathStep = (text: string): string => (PLAIN.test(text) ? text : encodeURIComponent(text));
