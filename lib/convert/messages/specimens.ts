import type { Reference } from 'fhir/r4.js';
import type { Group } from '../../hl7v2/groups.ts';
import type { Segment } from '../../hl7v2/segment.ts';
import type { Context, Subject } from '../context.ts';
import { toDateTime } from '../datatypes/time.ts';
import { addObservations } from '../segments/obx.ts';
import { LABORATORY } from '../segments/obx-codes.ts';
import type { Order } from '../segments/order-groups.ts';
import { addOrderSpecimen, addSpecimen } from '../segments/spm.ts';

interface AddedSpecimen {
  readonly reference: Reference;
  /** Empty for an order that shares the specimen with an earlier one. */
  readonly observations: readonly Reference[];
}

/** One patient's specimens. Several orders may share one, and each is added once. */
export class Specimens {
  readonly #subject: Subject;
  readonly #context: Context;
  readonly #added = new Map<Group, AddedSpecimen>();
  /** By each number in SPM-2, for OBX-33. */
  readonly byNumber = new Map<string, Reference>();

  constructor(subject: Subject, context: Context) {
    this.#subject = subject;
    this.#context = context;
  }

  /** The order's SPMs, else the specimen that its OBR describes. `observed` is the order's time of observation. */
  of({ obr, specimens }: Order, orderKey: string, observed?: string): AddedSpecimen[] {
    if (specimens.length)
      return specimens.map(
        (group) =>
          this.#added.get(group) ?? this.#add(group, specimens.length === 1 ? obr : undefined, orderKey, observed),
      );
    const reference = obr && addOrderSpecimen(obr, orderKey, this.#subject, this.#context);
    return reference ? [{ reference, observations: [] }] : [];
  }

  /** Adds those that no order has. */
  addRemaining(groups: readonly Group[]): void {
    for (const group of groups)
      if (!this.#added.has(group)) this.#add(group, undefined, this.#context.eventId, undefined);
  }

  #add(group: Group, obr: Segment | undefined, orderKey: string, observed: string | undefined): AddedSpecimen {
    const context = this.#context;
    const reference = addSpecimen(group, obr, orderKey, this.#subject, context);
    const numbers = group.head.field(2);
    for (const number of [numbers?.part(1)?.get(), numbers?.part(2)?.get()])
      if (number) this.byNumber.set(number, reference);
    const observations = addObservations(group.rest, this.#subject, context, {
      key: `${reference.reference}\x1E${orderKey}`,
      specimen: reference,
      category: LABORATORY,
      effective: toDateTime(group.head.field(17), context) ?? observed,
    });
    this.#added.set(group, { reference, observations: [] });
    return { reference, observations };
  }
}
