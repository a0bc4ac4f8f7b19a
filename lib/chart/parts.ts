// A message can be about several patients, and about doctors and wards that are nobody's. Each part is stored by itself.
import type { Bundle, MessageHeader } from 'fhir/r4.d.ts';
import { isCounter } from '../convert/datatypes/identifier.ts';
import { BASE } from '../convert/urls.ts';
import type { Entry } from '../fhir/bundle.ts';
import type { Node } from './entries.ts';
import { isAppointment, numberOf } from './numbers.ts';
import { type Filed, isShared, readStatements } from './read.ts';

/** The ids by which a part finds its charts. Charts that one part names are kept together from then on. */
export interface Ties {
  readonly required: readonly string[];
  /** Further record numbers, an appointment's placer number, and visits and accounts that are only mentioned. */
  readonly optional: readonly string[];
}

export interface Part {
  readonly filed: readonly Filed[];
  readonly ties: Ties;
}

export interface Parts {
  readonly sender: string | undefined;
  readonly trigger: string | undefined;
  /** Each is one resource that is no patient's, after those that it refers to. */
  readonly standalone: readonly Part[];
  readonly ofPatients: readonly Part[];
  /** The MessageHeader and the Provenance, which describe the message itself. */
  readonly notices: readonly Filed[];
}

const MESSAGE_SYSTEM = `${BASE}message/`;

export const tieOf = ({ type, id }: Pick<Node, 'type' | 'id'>): string => `${type}/${id}`;
const patientTie = (id: string): string => tieOf({ type: 'Patient', id });

export const toPart = (filed: readonly Filed[]): Part => {
  const [required, optional] = [new Set<string>(), new Set<string>()];
  for (const each of filed) {
    const { said, node } = each;
    for (const id of [said.number, said.movedFrom, ...node.patients]) if (id) required.add(patientTie(id));
    // A family that shared a card had one id, which only one of them can keep.
    if (said.type === 'Patient' && said.preferredId && !said.isForeign) required.add(patientTie(said.preferredId));
    if (said.type === 'Patient') for (const { id } of said.numbers ?? []) optional.add(patientTie(id));
    else if (isShared(each)) (said.intent === 'mention' && said.number ? optional : required).add(tieOf(node));
  }
  // An appointment goes by its filler's number, and can have come under the placer's alone with no patient to tie it.
  for (const { said } of filed) {
    const placer = isAppointment(said) && numberOf(said, 'PLAC');
    if (placer && !isCounter(`${placer.value}`)) optional.add(`booking ${placer.system}|${placer.value}`);
  }
  return { filed, ties: { required: [...required], optional: [...optional.difference(required)] } };
};

/** Patients whom the message links, as a merge does, are one part. Those who only share it, as in a batch of results, are not. */
const byPatients = (filed: readonly Filed[], numbers: ReadonlyMap<Node, string | undefined>): Filed[][] => {
  const leaders = new Map<string, string>();
  const leaderOf = (number: string): string => {
    const leader = leaders.get(number);
    return leader ? leaderOf(leader) : number;
  };
  for (const { said, node } of filed) {
    const linked = [...node.patients, ...node.targets.values().flatMap((each) => [numbers.get(each)])];
    for (const other of linked)
      if (other && other !== said.number && leaderOf(other) !== leaderOf(`${said.number}`))
        leaders.set(leaderOf(other), leaderOf(`${said.number}`));
  }
  return [...Map.groupBy(filed, ({ said }) => leaderOf(`${said.number}`)).values()];
};

/** So that a FHIR server has a ward before the bed that is in it. */
const targetsFirst = (filed: readonly Filed[]): Filed[] => {
  const waiting = new Map(filed.map((each) => [each.node, each]));
  const take = (node: Node): Filed[] => {
    const each = waiting.get(node);
    return each && waiting.delete(node) ? [...[...node.targets].flatMap(take), each] : [];
  };
  return filed.flatMap(({ node }) => take(node));
};

/** Alters the entries' references. */
export const readParts = (
  bundle: Pick<Bundle, 'identifier'>,
  entries: readonly Entry[],
  keepsFormerIds: boolean,
): Parts => {
  const system = `${bundle.identifier?.system}`;
  const isForeign = !system.startsWith(MESSAGE_SYSTEM);
  const header = entries.find(({ resourceType }) => resourceType === 'MessageHeader')?.resource as
    | MessageHeader
    | undefined;
  const trigger = isForeign ? undefined : header?.eventCoding?.code;
  const filed = readStatements(entries, { isForeign, trigger, keepsFormerIds });
  const kindOf = ({ said }: Filed) => {
    if (!isForeign && !said.key && (said.type === 'MessageHeader' || said.type === 'Provenance')) return 'notices';
    return said.number === undefined ? 'standalone' : 'personal';
  };
  const { notices = [], standalone = [], personal = [] } = Object.groupBy(filed, kindOf);
  const numbers = new Map(personal.map(({ node, said }) => [node, said.number]));
  return {
    sender: isForeign ? undefined : system.slice(MESSAGE_SYSTEM.length),
    trigger,
    standalone: targetsFirst(standalone).map((each) => toPart([each])),
    ofPatients: byPatients(personal, numbers).map(toPart),
    notices,
  };
};
