import type { FhirResource, Patient } from 'fhir/r4.d.ts';
import type { Outcome } from '../../local/outcome.ts';
import { formatCount, formatTable, printable } from '../../text/terminal.ts';
import type { Refusal, Session } from './session.ts';

const MAX_LATE_LISTED = 10;

interface Run extends Outcome, Pick<Session, 'held'> {
  readonly refused: readonly Refusal[];
  readonly subscriptionIds: readonly string[];
  /** What was still waiting when the run gave up. */
  readonly left: string | undefined;
}

const patientNameOf = ({ name: [name] = [] }: Patient): string => `${name?.family}, ${name?.given?.[0]}`;

const describeHeld = (resource: FhirResource, patient: string): string | [] => {
  if (resource.resourceType === 'Encounter' && resource.subject?.reference === patient)
    return `visit ${resource.identifier?.[0]?.value} ${resource.status}`;
  if (resource.resourceType !== 'Observation' || resource.subject?.reference !== patient) return [];
  const { code, valueQuantity } = resource;
  return `${code.coding?.[0]?.display} ${valueQuantity?.value} ${valueQuantity?.unit}`;
};

/** The example's patients as its subscriber has them, each with their visits and results. */
const formatHoldings = (held: ReadonlyMap<string, FhirResource>): string => {
  const rows = [...held].flatMap(([reference, patient]) => {
    if (patient.resourceType !== 'Patient') return [];
    const survivor = patient.link?.find(({ type }) => type === 'replaced-by')?.other.identifier?.value;
    const contents = [...held.values()].flatMap((resource) => describeHeld(resource, reference)).sort();
    const number = patient.identifier?.[0]?.value;
    return [
      [number, patientNameOf(patient), [...(survivor ? [`merged into ${survivor}`] : []), ...contents].join('; ')],
    ];
  });
  return rows.length ? formatTable(['RECORD', 'PATIENT', 'THE SUBSCRIBER HOLDS'], rows.sort()) : '';
};

const formatTotals = ({ messages, resources, subscriptions }: Run): string => {
  const sent = Object.values(messages).reduce((sum, count) => sum + count);
  const fates = Object.entries(messages)
    .filter(([fate, count]) => count || fate === 'converted')
    .map(([fate, count]) => `${count.toLocaleString('en-US')} ${fate}`);
  const delivered = subscriptions.values().reduce((sum, tally) => sum + tally.delivered, 0);
  return `${formatCount(sent, 'message')}: ${fates.join(', ')}. ${formatCount(resources, 'resource')} passed on, ${formatCount(delivered, 'notification')} delivered.`;
};

const formatSubscriptions = ({ subscriptionIds, subscriptions }: Run): string => {
  const rows = subscriptionIds.map((id) => [
    id,
    subscriptions.get(id)?.matched ?? 0,
    subscriptions.get(id)?.delivered ?? 0,
  ]);
  return rows.length ? formatTable(['SUBSCRIPTION', 'MATCHED', 'DELIVERED'], rows) : '';
};

const formatRoutes = ({ routes }: Run): string => {
  const rows = [...routes].map(([name, { handled, failed, outputs }]) => [name, handled, failed, outputs]);
  return rows.length ? formatTable(['ROUTE', 'HANDLED', 'FAILED', 'OUTPUTS'], rows) : '';
};

const formatList = (heading: string, lines: readonly string[]): string =>
  lines.length ? [heading, ...lines.map((line) => `  ${printable(line)}`)].join('\n') : '';

const formatLate = ({ late }: Run): string => {
  const more = late.length - MAX_LATE_LISTED;
  const lines = [...late.slice(0, MAX_LATE_LISTED), ...(more > 0 ? [`and ${more.toLocaleString('en-US')} more`] : [])];
  return formatList('Came late, and overwrote nothing newer:', lines);
};

export const formatSummary = (run: Run): string =>
  [
    formatTotals(run),
    formatSubscriptions(run),
    formatRoutes(run),
    formatHoldings(run.held),
    formatLate(run),
    formatList(
      'Not sent:',
      run.refused.map(({ where, reason }) => `${where}: ${reason}`),
    ),
    formatList(
      'Archived as errors:',
      run.errors.map(({ where, stage, code, message }) => `${where}: ${message} (${code} in ${stage})`),
    ),
    formatList('No progress for five minutes. Still waiting:', run.left ? [run.left] : []),
  ]
    .filter(Boolean)
    .join('\n\n');
