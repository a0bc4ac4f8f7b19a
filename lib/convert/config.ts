import type { Encounter, FhirResource, Patient, Reference } from 'fhir/r4.js';
import type { Message } from '../hl7v2/message.ts';
import type { Segment } from '../hl7v2/segment.ts';

/**
 * What a local code means. Without a `system` it is a value of the field's own HL7 table, such as `F` for PID-8.
 *
 * @example
 * const potassium: CodeTarget = { code: '2823-3', system: 'LN', display: 'Potassium' };
 */
export interface CodeTarget {
  readonly code: string;
  /** A URL, or a name from HL7 table 0396 such as `LN`. */
  readonly system?: string | undefined;
  readonly display?: string | undefined;
}

/**
 * Targets by local code, or the path of a CSV file, relative to the configuration file.
 *
 * @example
 * const sexes: CodeMap = { 1: 'M', 2: 'F' };
 * const tests: CodeMap = 'maps/lab-tests.csv';
 */
export type CodeMap = Readonly<Record<string, string | CodeTarget>> | string;

/**
 * What a segment's hook works on. The resources may be changed in place.
 *
 * @example
 * const ZFL = (zfl: Segment, { references: { patient }, add }: SegmentScope) => {
 *   const text = zfl.get(1);
 *   if (patient && text) add({ resourceType: 'Flag', status: 'active', code: { text }, subject: patient }, text);
 * };
 */
export interface SegmentScope {
  /** The patient of the nearest PID before the segment, else of the first. */
  readonly patient: Patient | undefined;
  /** That patient's visit, if the message has one. */
  readonly encounter: Encounter | undefined;
  /** References to those two. */
  readonly references: { readonly patient: Reference | undefined; readonly encounter: Reference | undefined };
  /**
   * Adds a resource, and gives a reference to it. `key` is its identity: the same type and key for the same patient is
   * the same resource in every message, so a later message updates it. Where a segment repeats, take the key from its
   * fields. Resources of one message that share a key and contradict each other are numbered in order, with a warning.
   */
  add(resource: FhirResource, key: string): Reference;
  /** An HL7 time as a FHIR `dateTime`, in the message's time zone. */
  dateTime(field: number): string | undefined;
}

/**
 * How one sender's messages are read. It goes under `feeds` in the configuration.
 *
 * @example
 * const lab: FeedConfig = { timezone: 'America/Chicago', ignore: ['QRY'], codeMaps: { 'OBX-3': 'maps/tests.csv' } };
 */
export interface FeedConfig {
  /** An IANA name such as `America/Chicago`, for times that have no offset. */
  readonly timezone?: string;
  /** Overrides MSH-18. A name from HL7 table 0211, or a common one such as `windows-1252`. */
  readonly charset?: string;
  /** Identifier systems by assigning authority, named by its namespace or its universal id. */
  readonly authorities?: Readonly<Record<string, string>>;
  /** The assigning authority of patient, visit and account numbers that name none. @default the sender */
  readonly defaultAuthority?: string;
  /** Which PID-3 identifier is the patient's identity. The first rule that matches decides. @default type MR first */
  readonly identifierPriority?: readonly { readonly authority?: string; readonly type?: string }[];
  /** Whether this sender numbers each patient's visits separately. @default false */
  readonly visitNumbersPerPatient?: boolean;
  /** Whether this sender gives several orders one placer number, so that OBR-4 must tell them apart. @default false */
  readonly sharedOrderNumbers?: boolean;
  /** Maps as US Core 6.1.0 asks. Each resource that meets its profile claims it in `meta.profile`. */
  readonly profile?: 'us-core';
  /** Message types to count and pass over, such as `ADT^A20`, or `MFN` for all its triggers. */
  readonly ignore?: readonly string[];
  /** Code maps by field, such as `OBX-3`. Under `*` goes the file that `wardwire convert --codes` writes. */
  readonly codeMaps?: Readonly<Record<string, CodeMap>>;
  /** Mends a message in place before anything but its sender is read. */
  readonly repair?: (message: Message) => void;
  /** Hooks by segment name. Each runs after the standard mapping, once for each such segment. */
  readonly segments?: Readonly<Record<string, (segment: Segment, scope: SegmentScope) => void>>;
}

export interface ConversionConfig {
  /** Settings by sending facility: MSH-4's namespace or universal id. Those under `*` apply to every sender. */
  readonly feeds?: Readonly<Record<string, FeedConfig>>;
  /** The text of each CSV code map, by its path as the feeds give it. Loading or bundling the file fills this in. */
  readonly codeMapFiles?: Readonly<Record<string, string>>;
}
