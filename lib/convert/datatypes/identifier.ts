import type { CodeableConcept, Identifier } from 'fhir/r4.js';
import type { Field } from '../../hl7v2/field.ts';
import type { Context } from '../context.ts';
import type { Identity } from '../identity.ts';
import { terminology } from '../urls.ts';
import { NPI, SSN, senderSystem, systemOf, toSystem } from './authority.ts';
import { conceptOf, toCode } from './coded.ts';
import { toPeriod } from './time.ts';

/** An identifier with a system and a value, which can therefore be an identity. */
export type FullIdentifier = Identifier & Identity;

const TYPES = terminology('v2-0203');
const STANDARD_CODES =
  `ACSN AM AMA AN ANC AND ANON ANT APRN ASID BA BC BCFN BCT BR BRN BSNR CC CONM CY CZ DDS DEA DFN DI DL DN DO DP DPM DR DS
  EI EN ESN FDR FI FILL GI GL GN HC IND JHN LACSN LANR LI LN LR MA MB MC MCD MCN MCR MCT MD MI MR MRT MS NBSNR NCT NE NH
  NI NII NIIP NP NPI OBI OD PA PC PCN PE PEN PI PLAC PN PNT PPIN PPN PRC PRN PT QA RI RN RPH RR RRI RRP SB SID SL SN SNBSN
  SNO SP SR SS TAX TN TPR U UDI UPIN USID VN VP VS WC WCN WP XX`.split(/\s+/);
const STANDARD_TYPES = new Map(STANDARD_CODES.map((code) => [code, conceptOf(TYPES, code)]));

export const identifierType = (code: string | undefined): CodeableConcept | undefined =>
  code ? (STANDARD_TYPES.get(code) ?? { coding: [{ code: toCode(code) }] }) : undefined;

/** The system that a type of identifier has wherever it is used. */
export const nationalSystem = (type: string | undefined): string | undefined =>
  type === 'SS' ? SSN : type === 'NPI' ? NPI : undefined;

/** The system that a CX names: its assigning authority, else its assigning facility. */
export const namedSystem = (cx: Field, context: Context): string | undefined =>
  toSystem(cx.part(4), context) ?? nationalSystem(cx.get(5)) ?? toSystem(cx.part(6), context);

/** CX. `type` applies where CX-5 is empty. A number that names no authority is in `fallback`, or else the sender's. */
export const toIdentifier = (
  cx: Field | undefined,
  context: Context,
  type?: string,
  fallback?: string,
): FullIdentifier | undefined => {
  const value = cx?.get(1);
  if (!cx || !value) return undefined;
  const assigner = cx.part(4)?.get() ?? cx.part(6)?.get();
  return {
    type: identifierType(cx.get(5)?.toUpperCase() ?? type),
    system: namedSystem(cx, context) ?? nationalSystem(type) ?? fallback ?? senderSystem(context),
    value,
    period: toPeriod(cx, context, 7),
    assigner: assigner ? { display: assigner } : undefined,
  };
};

/** CX, as one of a patient's numbers. One that names no authority has the feed's `defaultAuthority`. */
export const toRecordNumber = (cx: Field | undefined, context: Context): FullIdentifier | undefined =>
  toIdentifier(cx, context, undefined, systemOf(context.feed.defaultAuthority, undefined, context));

/**
 * A visit's or a payor's number, as an identity. Its id is made with the feed's `defaultAuthority`, so that it is the same
 * as where the sender names that authority. But that system is the record numbers', so `listed` is what is published.
 */
export const identityListedAs = (listed: FullIdentifier, cx: Field | undefined, context: Context): Identity => {
  const system = context.feed.defaultAuthority && toRecordNumber(cx, context)?.system;
  return system && system !== listed.system ? { ...listed, idSystem: system } : listed;
};

/** EI. Without an assigning authority it is the sender's. */
export const toEntityIdentifier = (
  ei: Field | undefined,
  context: Context,
  type?: string,
): FullIdentifier | undefined => {
  const value = ei?.get(1);
  if (!ei || !value) return undefined;
  ei.skip(4);
  return {
    type: identifierType(type),
    system: systemOf(ei.get(2), ei.get(3), context) ?? senderSystem(context),
    value,
  };
};

/** Words that senders put where they have no number. Matching on one would join strangers. */
export const isPlaceholder = (value: string): boolean =>
  /^(unk(nown)?|none|null|n\/?a|tbd|pending|[-?*. ]+|0+)$/i.test(value);

/** A number this short cannot be a whole hospital's: it counts within a patient, a day or a message. */
export const isCounter = (value: string): boolean => /^\d{1,3}$/.test(value);
