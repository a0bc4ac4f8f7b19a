// npm run faults [-- --short] [--seed N] [--messages N] [--fhir-messages N] [--no-sabotage]
import { parseArgs } from 'node:util';
import { describeVerdict } from './checker.ts';
import { FAULTS, STORE_FAULTS } from './faults.ts';
import { CHART_SABOTAGES, SABOTAGES } from './sabotage.ts';
import { runTrial } from './trial.ts';

const FINDINGS_SHOWN = 30;

const [text, flag] = [{ type: 'string' }, { type: 'boolean' }];
const { values } = parseArgs({
  options: { short: flag, seed: text, messages: text, 'fhir-messages': text, 'no-sabotage': flag },
});
const seed = Number(values.seed ?? 1);
const trials = [
  { messages: Number(values.messages ?? (values.short ? 2000 : 20_000)), faults: FAULTS },
  {
    messages: Number(values['fhir-messages'] ?? (values.short ? 150 : 1000)),
    faults: STORE_FAULTS,
    hasFhirServer: true,
  },
].filter(({ messages }) => messages !== 0);
const sabotages = values['no-sabotage'] ? [] : [...SABOTAGES, ...(values.short ? [] : CHART_SABOTAGES)];

const summaries = [];
let isKept = true;
for (const trial of trials) {
  const way = `through ${trial.faults.length} faults${trial.hasFhirServer ? ' and a FHIR server' : ''}`;
  console.error(`At least ${trial.messages} messages ${way}, with seed ${seed}:`);
  const verdict = await runTrial({ ...trial, seed });
  console.error(`  ${verdict.seconds} s: ${describeVerdict(verdict)}`);
  for (const finding of verdict.findings.slice(0, FINDINGS_SHOWN)) console.error(`    ${finding}`);
  summaries.push(`${verdict.sent} messages ${way}: ${describeVerdict(verdict)}`);
  isKept &&= verdict.isKept;
}

let caught = 0;
for (const { name, messages, faults, apply, shows } of sabotages) {
  console.error(`With ${name}, which the checker must catch:`);
  const verdict = await runTrial({ messages, seed, faults, sabotage: apply });
  console.error(`  ${verdict.seconds} s: ${verdict[shows] ? 'caught' : 'NOT CAUGHT'}: ${describeVerdict(verdict)}`);
  if (verdict[shows]) caught++;
}

const hasPassed = isKept && caught === sabotages.length;
summaries.push(`${caught} of ${sabotages.length} sabotages caught`);
console.log(`${hasPassed ? 'PASS' : 'FAIL'}: ${summaries.join('; ')}`);
process.exitCode = hasPassed ? 0 : 1;
