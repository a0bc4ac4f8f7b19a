import type { Bundle } from 'fhir/r4.js';
import { ignorePermanent, PermanentError } from '../core/errors.ts';
import { MAX_IDENTIFIER_LENGTH, tooLarge } from '../hl7v2/limits.ts';
import type { Message, Warning } from '../hl7v2/message.ts';
import { parseHeader, parseMessage } from '../hl7v2/parse.ts';
import { PartReads } from '../hl7v2/part-reads.ts';
import { isTooLong } from './bundle.ts';
import type { ConversionConfig } from './config.ts';
import { Context, type Mapper } from './context.ts';
import { membersJson } from './entry-json.ts';
import { compileFeeds, feedNameOf } from './feeds.ts';
import { type Findings, Notebook } from './findings.ts';
import { runHook, runSegmentHooks } from './hooks.ts';
import type { Identity } from './identity.ts';
import { identityOf, recordKeyOf } from './patient-identity.ts';
import { addProvenance } from './segments/evn.ts';
import { addMessageHeader, eventTimeOf, messageIdentifier } from './segments/msh.ts';
import { MAPPERS, TRIGGERS } from './triggers.ts';
import { BUNDLE_FORMAT, BUNDLE_FORMAT_SYSTEM } from './urls.ts';
import { type Unclaimed, unclaimedIn, withUsCore } from './us-core/entries.ts';
import { BUNDLE_LIMIT, isTooHeavy } from './weight.ts';

/**
 * The settings of `convert` and `createConverter`.
 *
 * @example
 * createConverter({ config, timezone: 'America/Chicago', processingIds: ['P'] });
 */
export interface ConverterOptions {
  /** Only its `feeds` are read. */
  readonly config?: ConversionConfig | undefined;
  /** An IANA name, for feeds that set none of their own. */
  readonly timezone?: string | undefined;
  /** Overrides MSH-18, for feeds that set no charset of their own. */
  readonly charset?: string | undefined;
  /** The values of MSH-11 to accept. @default any */
  readonly processingIds?: readonly string[] | undefined;
  /** Whether each result lists its `unmapped` fields. @default false */
  readonly report?: boolean | undefined;
  /** Told what each message shows about its feed, also where its mapping ends in a refusal. */
  readonly onFindings?: ((findings: Findings) => void) | undefined;
}

/**
 * Whom a message is from and about.
 *
 * @example
 * const { key, type } = converter.summarize(message); // 'MERCY|12345', 'ADT^A01'
 */
export interface MessageSummary {
  /** The first patient's `<assigning authority>|<id>`. It is patient data. Undefined where there is no patient. */
  readonly key: string | undefined;
  /** MSH-10. */
  readonly controlId: string | undefined;
  /** Such as `ADT^A01`. */
  readonly type: string;
  /** The sending facility, else the sending application, else `unknown`. */
  readonly feed: string;
  /** The key of `feeds` whose settings applied. Undefined for a sender that has none of its own. */
  readonly configuredFeed: string | undefined;
  /** The WHATWG name of the character set that it was read in. */
  readonly charset: string;
}

export type Sender = Pick<MessageSummary, 'feed' | 'configuredFeed'>;

/**
 * A message that became a FHIR R4 transaction Bundle.
 *
 * @example
 * if (result.status === 'converted') await fetch(server, { method: 'POST', headers, body: result.json });
 */
export interface Converted extends MessageSummary {
  readonly status: 'converted';
  /** The bundle, on one line. It is text because `JSON.parse` turns a result of 1.50 into 1.5. */
  readonly json: string;
  /** A hash of the message, the same whatever its framing and line ends. */
  readonly eventId: string;
  readonly warnings: readonly Warning[];
  /** With `report`: a position for each populated field that was not mapped. */
  readonly unmapped?: readonly string[] | undefined;
  /** With `report`, for a feed with a `profile`: the resources that do not claim theirs, and why. */
  readonly unclaimed?: readonly Unclaimed[] | undefined;
}

/**
 * The feed's settings say to pass over this type of message.
 *
 * @example
 * if (result.status === 'ignored') console.log(`Passed over a ${result.type}`);
 */
export interface Ignored extends MessageSummary {
  readonly status: 'ignored';
}

/**
 * What became of a message that was not refused. `status` says which it is.
 *
 * @example
 * const result: Conversion = convert(message);
 * if (result.status === 'converted') console.log(result.json);
 */
export type Conversion = Converted | Ignored;

/**
 * Converts messages under one set of options. It remembers nothing from one message to the next.
 *
 * @example
 * const converter: Converter = createConverter({ config });
 * const results = messages.map((message) => converter.convert(message));
 */
export interface Converter {
  /** Converts one message. A string is text that is already decoded. Throws a `PermanentError` to refuse it. */
  convert(message: Uint8Array | string): Conversion;
  /** Reads only the header and the patient's identifier. Throws a `PermanentError` only where it cannot parse. */
  summarize(message: Uint8Array | string): MessageSummary;
  /** Reads MSH alone and runs no hook, for a message that cannot be summarized. Undefined where even MSH is faulty. */
  senderOf(message: Uint8Array | string): Sender | undefined;
}

/** MSH-9 goes into metrics and errors, so anything but a code is kept out. */
const asCode = (text: string | undefined): string => (text && /^[A-Z0-9]{3}$/i.test(text) ? text.toUpperCase() : '');

/** Before version 2.2 MSH-9 has no trigger: EVN-1 has it, or the type has only one. */
const typeAndTrigger = (message: Message): [string, string] => {
  const msg = message.header.field(9);
  const [name, suffix] = msg?.get(1)?.split('_') ?? [];
  const type = asCode(name);
  const sent = msg?.get(2) ?? suffix ?? message.find('EVN')?.get(1);
  return [type, asCode(sent ?? (type === 'ORU' ? 'R01' : type === 'ORM' ? 'O01' : undefined))];
};

/** The sender and the control id go into record headers and metrics, and the sender into every local system. */
const checkNames = ({ header }: Message): void => {
  for (const number of [3, 4, 10])
    if (header.raw(number).length > MAX_IDENTIFIER_LENGTH)
      throw header.fault(number, 'HL7_TOO_LARGE', `this is over the limit of ${MAX_IDENTIFIER_LENGTH} characters`);
};

const recordKeyIn = (context: Context): string | undefined => {
  const pid = context.message.find('PID');
  const known = pid && context.subjects.get(pid)?.patient.identifier;
  if (known) return recordKeyOf(known as Identity);
  try {
    const identity = pid && identityOf(pid, context);
    return identity && !isTooLong(identity) ? recordKeyOf(identity) : undefined;
  } catch (error) {
    if (error instanceof PermanentError) return undefined;
    throw error;
  }
};

const messageTypeOf = ({ type, trigger }: Context): string => (trigger ? `${type}^${trigger}` : type || 'unknown');

const summaryOf = (context: Context): MessageSummary => {
  const { header } = context.message;
  return {
    key: recordKeyIn(context),
    controlId: header.get(10),
    type: messageTypeOf(context),
    feed: feedNameOf(header),
    configuredFeed: context.feed.name,
    charset: context.message.charset,
  };
};

const unsupported = ({ message, type }: Context, name: string): PermanentError => {
  if (!type) return message.header.fault(9, 'HL7_NO_TYPE', 'the message has no type');
  const known = Object.hasOwn(TRIGGERS, type)
    ? ` (${type} has ${Object.keys(TRIGGERS[type] ?? {})
        .sort()
        .join(' ')})`
    : '';
  const fix = "to pass over it, add it to the feed's ignore list";
  return message.header.fault(9, 'HL7_UNSUPPORTED_TYPE', `${name} is not supported${known}: ${fix}`);
};

const META = { tag: [{ system: BUNDLE_FORMAT_SYSTEM, code: `${BUNDLE_FORMAT}` }] };

/** Fills the context's bundle, and gives the event time. */
const map = (mapper: Mapper, context: Context): string | undefined => {
  mapper(context);
  const timestamp = eventTimeOf(context);
  addProvenance(addMessageHeader(context), timestamp, context);
  runSegmentHooks(context);
  return timestamp;
};

/** Subscribers may hold these resources under the ids of format 1, which a chart then goes on with. */
const markFormerIds = (mapper: Mapper, context: Context, reopen: () => Context): void => {
  try {
    const former = reopen();
    map(mapper, former);
    context.bundle.markFormerIds(former.bundle);
  } catch (error) {
    // What format 1 refused was never sent.
    ignorePermanent(error);
  }
};

const toJson = (mapper: Mapper, context: Context, reopen: () => Context) => {
  try {
    const timestamp = map(mapper, context);
    if (context.mayDifferFromFormat1) markFormerIds(mapper, context, reopen);
    const bundle: Bundle = {
      resourceType: 'Bundle',
      meta: META,
      identifier: messageIdentifier(context),
      type: 'transaction',
      timestamp,
    };
    const entries = context.bundle.toJson();
    const profiled = context.feed.profile && withUsCore(entries);
    const json = `{${membersJson(bundle)},"entry":${profiled ? JSON.stringify(profiled) : entries}}`;
    if (isTooHeavy(json)) throw tooLarge(BUNDLE_LIMIT);
    return { json, profiled };
  } catch (error) {
    throw error instanceof RangeError && error.message === 'Invalid string length' ? tooLarge(BUNDLE_LIMIT) : error;
  }
};

const withFindings = <Result>(context: Context, build: () => Result, onFindings: (findings: Findings) => void) => {
  const { message } = context;
  context.notebook = new Notebook(feedNameOf(message.header));
  const { findings } = context.notebook;
  try {
    const result = build();
    findings.unmappedComponents = message.segments.flatMap((segment) => segment.unreadComponents());
    return result;
  } finally {
    onFindings(findings);
  }
};

/**
 * Checks the settings, throwing a `UsageError` for wrong ones, and gives a converter to keep.
 *
 * @example
 * const converter = createConverter({ config, timezone: 'America/Chicago' });
 * const result = converter.convert(readFileSync('admission.hl7'));
 */
export const createConverter = (options: ConverterOptions = {}): Converter => {
  const { config = {}, processingIds, report = false, onFindings } = options;
  const feedOf = compileFeeds(config, options.timezone, options.charset);
  const charsetOf = (header: Message['header']) => feedOf(header).charset;

  const open = (input: Uint8Array | string, format?: number): Context => {
    const message = parseMessage(input, charsetOf);
    const feed = feedOf(message.header);
    const { repair } = feed;
    if (repair) runHook('repair', () => repair(message));
    checkNames(message);
    message.tracksReads = report || onFindings !== undefined;
    if (onFindings) message.partReads = new PartReads(message.delimiters);
    return new Context(message, feed, ...typeAndTrigger(message), format);
  };

  return {
    summarize: (input) => summaryOf(open(input)),
    senderOf(input) {
      try {
        const header = parseHeader(input);
        checkNames(header.message);
        return { feed: feedNameOf(header), configuredFeed: feedOf(header).name };
      } catch (error) {
        return ignorePermanent(error);
      }
    },
    convert(input) {
      const context = open(input);
      const { message, feed } = context;
      const type = messageTypeOf(context);
      if (feed.ignore.has(type) || feed.ignore.has(context.type)) return { status: 'ignored', ...summaryOf(context) };
      const mapper = MAPPERS.get(type);
      if (!mapper) throw unsupported(context, type);
      if (processingIds && !processingIds.includes(message.header.get(11)?.toUpperCase() ?? ''))
        throw message.header.fault(
          11,
          'HL7_PROCESSING_ID',
          `only the processing id ${processingIds.join(' or ')} is accepted`,
        );
      const continuation = message.find('DSC');
      if (continuation?.get(1))
        throw continuation.fault(1, 'HL7_FRAGMENT', 'the message goes on in another: have the sender send it whole');
      const build = () => toJson(mapper, context, () => open(input, 1));
      const { json, profiled } = onFindings ? withFindings(context, build, onFindings) : build();
      return {
        status: 'converted',
        ...summaryOf(context),
        json,
        eventId: context.eventId,
        warnings: message.warnings,
        unclaimed: report && profiled ? unclaimedIn(profiled) : undefined,
        unmapped: report ? message.segments.flatMap((segment) => segment.unread()) : undefined,
      };
    },
  };
};
