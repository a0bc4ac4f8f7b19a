// Shows how patients were told apart. It names kinds of numbers and messages, and never a number or a date.
import { hash } from 'node:crypto';
import type { Identifier } from 'fhir/r4.js';
import { LOCAL_SYSTEMS } from '../../../convert/datatypes/authority.ts';
import type { PatientFinding } from '../../../convert/findings.ts';
import { isShared, SERIES, typeOf } from '../../../convert/patient-identity.ts';
import { DEFAULT_AUTHORITY, quoted, underFeed } from './settings.ts';
import { counted, detached, indented, type Source, section } from './tally.ts';

const MAX_NUMBERS = 5_000_000;
const MAX_KINDS = 1000;
const MAX_CONFLICTS = 100;
const MAX_EXAMPLES = 3;

/** What is remembered of each number. This alone grows with the input. */
interface Sighting {
  birthDate: string | undefined;
  where: string;
  hasDecided: boolean;
  isInConflict: boolean;
}

interface Choice {
  patients: number;
  readonly examples: string[];
  readonly advice: string | undefined;
}

const authorityOf = ({ assigner, system }: Identifier): string | undefined =>
  assigner?.display ?? (system?.startsWith(`${LOCAL_SYSTEMS}sender/`) ? undefined : system?.split(SERIES)[0]);

const kindOf = (identifier: Identifier): string =>
  `${typeOf(identifier) ?? 'untyped'} of ${authorityOf(identifier) ?? 'no authority'}`;

/** The setting that would let another of the patient's numbers decide. It never offers one that people share or mistype. */
const otherChoice = ({ identity, others }: PatientFinding): string | undefined => {
  const rival = others.find(
    (other) => kindOf(other) !== kindOf(identity) && !isShared(other) && typeOf(other) !== 'SS',
  );
  const rule = Object.entries(rival ? { authority: authorityOf(rival), type: typeOf(rival) } : {});
  const given = rule.flatMap(([name, value]) => (value ? `${name}: ${quoted(value)}` : []));
  return given.length ? `identifierPriority: [{ ${given.join(', ')} }]` : undefined;
};

const adviceFor = (patient: PatientFinding, feed: string): string | undefined => {
  const setting = otherChoice(patient);
  if (setting) return `To choose another: ${underFeed(feed, setting)}`;
  return authorityOf(patient.identity)
    ? undefined
    : `If other senders use these numbers: ${underFeed(feed, DEFAULT_AUTHORITY)}`;
};

export class PatientAdvice {
  readonly #numbers = new Map<string, Sighting>();
  readonly #choices = new Map<string, Choice>();
  readonly #conflicts: string[] = [];
  #conflictCount = 0;

  add(patient: PatientFinding, source: Source): void {
    const sighting = this.#sight(patient.identity, patient, source);
    for (const other of patient.others) this.#sight(other, patient, source);
    this.#noteChoice(patient, source, !!sighting && !sighting.hasDecided);
    if (sighting) sighting.hasDecided = true;
  }

  lines(): string[] {
    const choices = [...this.#choices]
      .sort(([, one], [, other]) => other.patients - one.patients)
      .flatMap(([name, { patients, examples, advice }]) => [
        counted(patients, patients ? name : `${name}, only for patients who are counted above`),
        indented(`As in ${examples.join('; ')}`),
        ...(advice ? [indented(advice)] : []),
      ]);
    const unlisted = this.#conflictCount - MAX_CONFLICTS;
    return [
      ...section('Patients, by the identifier that first decided who they are', choices),
      ...section('Numbers that came with different birth dates', [
        ...this.#conflicts,
        ...(unlisted > 0 ? [counted(unlisted, 'other numbers')] : []),
      ]),
      ...(this.#numbers.size < MAX_NUMBERS ? [] : ['', `Only the first ${MAX_NUMBERS} numbers were followed.`]),
    ];
  }

  #noteChoice(patient: PatientFinding, { where, feed = '*' }: Source, isNewPatient: boolean): void {
    const passedOver = [...new Set(patient.others.map(kindOf))].sort().join(', ');
    const name = `${feed}: ${kindOf(patient.identity)}${passedOver && `, before ${passedOver}`}`;
    if (!this.#choices.has(name) && this.#choices.size < MAX_KINDS)
      this.#choices.set(detached(name), { patients: 0, examples: [where], advice: detached(adviceFor(patient, feed)) });
    const choice = this.#choices.get(name);
    if (choice && isNewPatient && choice.patients++ && choice.examples.length < MAX_EXAMPLES)
      choice.examples.push(where);
  }

  #sight(number: Identifier, patient: PatientFinding, { where, feed = '*' }: Source): Sighting | undefined {
    const { birthDate, identity } = patient;
    // Twelve characters are 72 bits, which tell millions of numbers apart.
    const key = hash('sha256', `${number.system}|${number.value}`, 'base64').slice(0, 12);
    if (!this.#numbers.has(key) && this.#numbers.size < MAX_NUMBERS)
      this.#numbers.set(key, { birthDate, where, hasDecided: false, isInConflict: false });
    const known = this.#numbers.get(key);
    if (!known || !birthDate || known.isInConflict || known.birthDate?.startsWith(birthDate)) return known;
    // A fuller date is no other date.
    if (birthDate.startsWith(known.birthDate ?? '')) return Object.assign(known, { birthDate, where });
    known.isInConflict = true;
    if (++this.#conflictCount > MAX_CONFLICTS) return known;
    const repair = "repair: (message) => message.find('PID')?.set(3, …)";
    const advice =
      number === identity
        ? `Both go to one chart. If they are two people: ${underFeed(feed, otherChoice(patient) ?? repair)}`
        : 'It did not decide the later patient. If people share it, keep it out of identifierPriority.';
    this.#conflicts.push(...detached([counted(1, `${kindOf(number)}: ${known.where}; ${where}`), indented(advice)]));
    return known;
  }
}
