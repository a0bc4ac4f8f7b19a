import type { Conversion } from '../../convert/converter.ts';
import type { Findings } from '../../convert/findings.ts';
import { LocalCodes } from './advice/local-codes.ts';
import { PatientAdvice } from './advice/patients.ts';
import { hookFor, remedyFor, settingFor } from './advice/settings.ts';
import { type Source, section, Tally } from './advice/tally.ts';

/** `OBX-5 (OBX 2)` counts as `OBX-5`. */
const withoutOccurrence = (text: string): string => text.replace(/ \([A-Z0-9]{3} \d+\)/, '');

/** What happened to a whole input, and what to set about it. Of the messages' values it shows only codes and senders. */
export class ConversionReport {
  readonly localCodes = new LocalCodes();
  readonly #patients = new PatientAdvice();
  readonly #types = new Tally();
  readonly #refusals = new Tally();
  readonly #warnings = new Tally();
  readonly #fields = new Tally();
  readonly #components = new Tally();
  readonly #unclaimed = new Tally();
  #hasConverted = false;

  add(conversion: Conversion, source: Source): void {
    this.#types.add(conversion.status === 'ignored' ? `${conversion.type} (ignored)` : conversion.type, source);
    if (conversion.status === 'ignored') return;
    this.#hasConverted = true;
    for (const { position, message } of conversion.warnings) {
      const warning = `${withoutOccurrence(position)}: ${message}`;
      this.#warnings.add(warning, source, () => settingFor(warning));
    }
    for (const position of conversion.unmapped ?? [])
      this.#fields.add(position.replace('~', ' (repetitions after the first)'), source, () => hookFor(position));
    for (const { resourceType, profile, reasons } of conversion.unclaimed ?? [])
      for (const reason of reasons)
        this.#unclaimed.add(`${resourceType} (${profile}): ${reason}`, source, () => remedyFor(reason));
  }

  addFindings({ sender, patients, localCodes, unmappedComponents }: Findings, source: Source): void {
    for (const patient of patients) this.#patients.add(patient, source);
    for (const code of localCodes) this.localCodes.add(code, sender);
    for (const position of unmappedComponents) this.#components.add(position, source, () => hookFor(position));
  }

  /** `code` is unset for a fault of the file, and not of one message. */
  addRefusal(reason: string, source: Source, code = ''): void {
    const refusal = withoutOccurrence(reason);
    this.#refusals.add(refusal, source, () => settingFor(refusal, code));
  }

  /** `codesFile` is the path from the configuration to the local codes, if they were written. */
  lines(codesFile?: string): string[] {
    const unmapped = [
      ...section('Populated fields that were not mapped', this.#fields.bySetting()),
      ...section('Components that were not mapped, in fields that were', this.#components.bySetting()),
    ];
    return [
      ...section('Message types', this.#types.counts()),
      ...section('Refusals', this.#refusals.each()),
      ...section('Warnings', this.#warnings.each()),
      ...section('Resources that do not claim their US Core profile', this.#unclaimed.each()),
      ...this.#patients.lines(),
      ...this.localCodes.lines(codesFile),
      ...(unmapped.length || !this.#hasConverted ? unmapped : ['', 'Every populated field was mapped.']),
    ];
  }
}
