// AIS, AIG, AIL and AIP: the services, equipment, places and people that an appointment books.
import type { AppointmentParticipant, Period, Reference } from 'fhir/r4.js';
import type { Field } from '../../hl7v2/field.ts';
import type { Segment } from '../../hl7v2/segment.ts';
import type { Context } from '../context.ts';
import { senderSystem, systemOf } from '../datatypes/authority.ts';
import { codeOf, toCodeableConcept } from '../datatypes/coded.ts';
import { addSeconds, secondsOf } from '../datatypes/elapsed.ts';
import { toLocation } from '../datatypes/location.ts';
import { toPractitioner } from '../datatypes/parties.ts';
import { periodOf, toDateTime } from '../datatypes/time.ts';
import { filled, list, table } from '../lists.ts';

/** AIG does not say whether its resource is a device, a room or a team, so the reference has no type. */
const toResource = (cwe: Field, context: Context): Reference | undefined => {
  const value = cwe.get(1);
  const system = systemOf(cwe.get(3), undefined, context) ?? senderSystem(context);
  return filled({ identifier: value ? { system, value } : undefined, display: cwe.get(2) });
};

/** From its start field on, each has the same fields: an offset, its unit, a duration, its unit, a flag and a status. */
const LAYOUTS = table<{ start: number; toActor?: (field: Field, context: Context) => Reference | undefined }>({
  AIS: { start: 4 },
  AIG: { start: 8, toActor: toResource },
  AIL: { start: 6, toActor: toLocation },
  AIP: { start: 6, toActor: toPractitioner },
});
const DURATION = 3;
const STATUS = 6;

const STATUSES = table<AppointmentParticipant['status']>({
  PENDING: 'tentative',
  WAITLIST: 'tentative',
  CANCELLED: 'declined',
  DC: 'declined',
  DELETED: 'declined',
});

const periodAt = (segment: Segment, number: number, context: Context): Period | undefined => {
  const start = toDateTime(segment.field(number), context);
  const seconds = start ? secondsOf(segment.field(number + DURATION), segment.get(number + DURATION + 1)) : undefined;
  return periodOf(start, addSeconds(start, seconds));
};

const layoutOf = (segment: Segment) => {
  const layout = LAYOUTS.get(segment.name);
  if (layout) segment.skip(1);
  return layout && segment.get(2) !== 'D' ? layout : undefined;
};

export const bookedPeriods = (segments: readonly Segment[], context: Context): Period[] =>
  segments.flatMap((segment) => {
    const layout = layoutOf(segment);
    return (layout && periodAt(segment, layout.start, context)) ?? [];
  });

export const toParticipants = (segments: readonly Segment[], context: Context): AppointmentParticipant[] =>
  segments.flatMap((segment) => {
    const { start, toActor } = layoutOf(segment) ?? {};
    if (!start || !toActor) return [];
    const type = list(toCodeableConcept(segment.field(4), context));
    const status = STATUSES.get(codeOf(segment.field(start + STATUS), context) ?? '') ?? 'accepted';
    const period = periodAt(segment, start, context);
    const actors = segment.map(3, toActor, context) ?? (type ? [undefined] : []);
    segment.countCopies(actors.length, 4);
    return actors.map((actor) => ({
      type,
      actor,
      status,
      period,
    }));
  });
