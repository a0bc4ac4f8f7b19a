const US_CORE = 'http://hl7.org/fhir/us/core/';

/** The URL of one of US Core's profiles or extensions. */
export const usCoreUrl = (name: string): string => `${US_CORE}StructureDefinition/us-core-${name}`;
export const usCoreSystem = (name: string): string => `${US_CORE}CodeSystem/us-core-${name}`;
