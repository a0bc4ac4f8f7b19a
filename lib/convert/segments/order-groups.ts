import type { Group } from '../../hl7v2/groups.ts';
import type { Segment } from '../../hl7v2/segment.ts';
import { OF_A_RESULT } from './obx-grouping.ts';

export interface Order {
  orc: Segment | undefined;
  obr: Segment | undefined;
  /** What stands before its first OBX, DG1 or SPM, such as its PRTs and timing. And each NTE but a result's. */
  readonly details: Segment[];
  /** All its segments but the ORC, the OBR and those of its specimens. */
  readonly body: Segment[];
  readonly specimens: Group[];
}

export interface OrderGroups {
  /** What belongs to the patient and to no order. */
  readonly background: Segment[];
  readonly orders: Order[];
  /** Every SPM with its OBXs and containers, whether or not an order has it. */
  readonly specimens: Group[];
}

/** In these triggers a specimen comes first, and the orders after it are done on it. */
const SPECIMEN_FIRST = new Set(['R22', 'R23', 'O33', 'O35']);
const OF_A_SPECIMEN = new Set(['OBX', 'NTE', 'PRT', 'SAC', 'INV', 'TCD', 'SID']);
const OF_THE_PATIENT = new Set(['PD1', 'NK1', 'PV1', 'PV2', 'AL1', 'IAM', 'IN1', 'IN2', 'IN3', 'GT1']);
const ENDS_DETAILS = new Set(['OBX', 'DG1', 'SPM', 'FT1', 'TXA', ...OF_THE_PATIENT]);

/** The OUL messages put each ORC after its OBR, and so do some senders of others. */
const isObrFirst = (segments: readonly Segment[], trigger: string): boolean => {
  const heads = segments.filter(({ name }) => name === 'ORC' || name === 'OBR');
  return heads[0]?.name === 'OBR' && (heads.at(-1)?.name === 'ORC' || /^R2[234]$/.test(trigger));
};

/** Sorts one patient's segments into orders, whichever grammar the trigger has. */
export const orderGroups = (segments: readonly Segment[], trigger: string): OrderGroups => {
  const groups: OrderGroups = { background: [], orders: [], specimens: [] };
  const obrFirst = isObrFirst(segments, trigger);
  const specimenFirst = SPECIMEN_FIRST.has(trigger);
  let order: Order | undefined;
  let specimen: Group | undefined;
  /** The specimens that came before any order of theirs. */
  let waiting: Group[] = [];
  let inDetails = false;
  let inResult = false;
  for (const segment of segments) {
    const { name } = segment;
    inResult = name === 'OBX' || (inResult && (OF_A_RESULT.includes(name) || name[0] === 'Z'));
    if (name === 'ORC' || name === 'OBR') {
      const completes = name === 'ORC' ? obrFirst && !order?.orc : !order?.obr;
      if (!order || !completes) {
        order = { orc: undefined, obr: undefined, details: [], body: [], specimens: [...waiting] };
        groups.orders.push(order);
      }
      order[name === 'ORC' ? 'orc' : 'obr'] = segment;
      specimen = undefined;
      inDetails = true;
      continue;
    }
    inDetails &&= !ENDS_DETAILS.has(name);
    if (name === 'SPM') {
      specimen = { head: segment, rest: [] };
      groups.specimens.push(specimen);
      if (specimenFirst) order = undefined;
      if (order) order.specimens.push(specimen);
      else waiting = [specimen];
      // In R24 the results follow the specimen, and nothing tells them from observations of it.
    } else if (specimen && trigger === 'R24' && name === 'OBX' && order) {
      specimen = undefined;
      order.body.push(segment);
    } else if (specimen && OF_A_SPECIMEN.has(name)) specimen.rest.push(segment);
    else if (!order || OF_THE_PATIENT.has(name)) groups.background.push(segment);
    else {
      order.body.push(segment);
      if (inDetails || (name === 'NTE' && !inResult)) order.details.push(segment);
    }
  }
  return groups;
};
