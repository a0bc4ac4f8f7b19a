import type { Element } from 'fhir/r4.js';
import { coreExtension } from '../urls.ts';

const absentFor = (valueCode: string): Element => ({
  extension: [{ url: coreExtension('data-absent-reason'), valueCode }],
});

/** Stands in where FHIR requires an element that the message does not carry. It never replaces a stored value. */
export const ABSENT = absentFor('unknown');

/** Stands in for a value that was sent and cannot be read. */
export const ABSENT_FOR_ERROR = absentFor('error');
