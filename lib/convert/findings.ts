// What a conversion notices for whoever takes on a new feed. Nothing here runs unless `onFindings` is set.
import type { Identifier } from 'fhir/r4.js';
import type { Field } from '../hl7v2/field.ts';

/** A sender's own code that no code map gives a meaning. */
export interface LocalCode {
  /** Such as `OBX-3`. */
  readonly field: string;
  readonly code: string;
  readonly text: string | undefined;
}

export interface PatientFinding {
  /** The identifier that decided who the patient is. */
  readonly identity: Identifier;
  /** The rest of PID-3. */
  readonly others: readonly Identifier[];
  readonly birthDate: string | undefined;
}

/**
 * What one message shows about its feed. It holds patient data.
 *
 * @example
 * createConverter({ onFindings: ({ localCodes }) => console.log(localCodes.map(({ field }) => field)) });
 */
export interface Findings {
  /** The sending facility, else the sending application, as in a conversion's `feed`. */
  readonly sender: string;
  readonly patients: PatientFinding[];
  readonly localCodes: LocalCode[];
  /** Positions such as `PID-11.8` that were not mapped, in fields that were. Empty for a refused message. */
  unmappedComponents: string[];
}

const findingKeyOf = (field: Field, code: string | undefined): string =>
  `${field.segment.position(field.number)} ${code}`;

/** Collects one message's findings. */
export class Notebook {
  readonly findings: Findings;
  /** A field is often read for several resources, and counts once. */
  readonly #noted = new Map<string, LocalCode | undefined>();

  constructor(sender: string) {
    this.findings = { sender, patients: [], localCodes: [], unmappedComponents: [] };
  }

  noteLocalCode(field: Field | undefined, code = field?.get(), text = field?.get(2)): void {
    if (!field || !code) return;
    const key = findingKeyOf(field, code);
    if (this.#noted.has(key)) return;
    const local = { field: `${field.segment.name}-${field.number}`, code, text };
    this.#noted.set(key, local);
    this.findings.localCodes.push(local);
  }

  /** A code that its table explains needs no map, even where an extension also keeps it as it was sent. */
  noteUnderstood(field: Field | undefined): void {
    if (!field) return;
    const key = findingKeyOf(field, field.get());
    const local = this.#noted.get(key);
    if (local) this.findings.localCodes.splice(this.findings.localCodes.lastIndexOf(local), 1);
    this.#noted.set(key, undefined);
  }
}
