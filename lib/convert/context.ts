import { hash } from 'node:crypto';
import type { Reference } from 'fhir/r4.js';
import type { Field } from '../hl7v2/field.ts';
import type { Message } from '../hl7v2/message.ts';
import type { Segment } from '../hl7v2/segment.ts';
import { BundleBuilder, type EntryReference } from './bundle.ts';
import { type Clock, clockOf } from './datatypes/time.ts';
import type { Feed } from './feeds.ts';
import type { Notebook } from './findings.ts';
import { UnreadableParts } from './unreadable.ts';
import { BUNDLE_FORMAT, pathStep } from './urls.ts';

/** Whom a group of segments is about. */
export interface Subject {
  readonly patient: EntryReference;
  readonly encounter: EntryReference | undefined;
  readonly account: EntryReference | undefined;
  /** The patient's fullUrl. It begins the key of all that belongs to the patient, which keeps strangers apart. */
  readonly key: string;
  /** Whether the message is the authority for the patient, or only mentions them. */
  readonly isAuthority: boolean;
}

/** Converts the messages of one trigger, by adding to `context.bundle`. */
export type Mapper = (context: Context) => void;

/** Mappers by message type and then trigger event. */
export type Triggers = Readonly<Record<string, Readonly<Record<string, Mapper>>>>;

/** What one message's conversion knows and collects. */
export class Context {
  readonly message: Message;
  readonly feed: Feed;
  /** Such as `ADT`, and `A01`. */
  readonly type: string;
  readonly trigger: string;

  /** The version of the bundle format whose identities it gives. */
  readonly format: number;
  /** Set where version 1 could have chosen another of a patient's identifiers. */
  mayDifferFromFormat1 = false;

  /** Set only where somebody asks for findings. */
  notebook: Notebook | undefined = undefined;

  readonly evn: Segment | undefined;
  readonly bundle = new BundleBuilder();
  /** By PID segment. */
  readonly subjects = new Map<Segment, Subject>();
  readonly unreadable: UnreadableParts;
  readonly #sender: string;
  #clock: Clock | undefined = undefined;
  #eventId: string | undefined = undefined;
  #hasNulls: boolean | undefined = undefined;
  #parties: Map<unknown, Map<string, Reference | undefined>> | undefined = undefined;
  #counts: Map<string, number> | undefined = undefined;

  constructor(message: Message, feed: Feed, type: string, trigger: string, format = BUNDLE_FORMAT) {
    this.format = format;
    this.message = message;
    this.feed = feed;
    this.type = type;
    this.trigger = trigger;
    this.unreadable = new UnreadableParts(message);
    this.evn = message.find('EVN');
    const hd = message.header.field(4);
    const facility = hd?.get(2) ?? hd?.get(1);
    const application = facility ? undefined : (message.header.field(3)?.get(2) ?? message.header.get(3));
    this.#sender = facility ? pathStep(facility) : application ? `application/${pathStep(application)}` : '';
  }

  /** Names the sending facility, else the application, as a step of a URL. It scopes all that is local to the sender. */
  get sender(): string {
    // It goes into every local code and identifier, so a long one could fill the memory.
    this.message.countCopied(this.#sender.length);
    return this.#sender;
  }

  get clock(): Clock {
    this.#clock ??= clockOf(this.message.header, this.feed.zone);
    return this.#clock;
  }

  /** A hash of the message. It ends the key of what nothing else identifies, so that only a repeat reaches it again. */
  get eventId(): string {
    this.#eventId ??= hash('sha256', this.message.text).slice(0, 32);
    return this.#eventId;
  }

  /** Whether any field may be `""`. */
  get hasNulls(): boolean {
    this.#hasNulls ??= this.feed.repair !== undefined || this.message.text.includes('""');
    return this.#hasNulls;
  }

  /** Converts a person or a place once, however often this message repeats it. */
  once(field: Field, convert: (field: Field, context: Context) => Reference | undefined): Reference | undefined {
    this.#parties ??= new Map();
    let known = this.#parties.get(convert);
    if (!known) {
      known = new Map();
      this.#parties.set(convert, known);
    }
    if (!known.has(field.raw)) known.set(field.raw, convert(field, this));
    const reference = known.get(field.raw);
    this.message.countCopied(reference?.identifier?.system?.length ?? 0);
    return reference;
  }

  /** 0 the first time this message asks about `key`, then 1, and so on. It tells apart things that look the same. */
  occurrence(key: string): number {
    this.#counts ??= new Map();
    const count = this.#counts.get(key) ?? 0;
    this.#counts.set(key, count + 1);
    return count;
  }
}
