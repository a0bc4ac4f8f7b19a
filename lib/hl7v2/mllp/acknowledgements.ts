import { randomBytes } from 'node:crypto';

/** `refused` is for good. After `unavailable` the sender should try again. */
export type Verdict =
  { readonly kind: 'stored' } | { readonly kind: 'refused' | 'unavailable'; readonly cause: string };

/** MSH's fields by their numbers, one character a byte, so that an answer echoes them in any character set. */
export type Header = readonly (string | undefined)[];

const MAX_HEADER_BYTES = 4096;
const HEADER_LINE = /(?:^|[\r\n]|^\xEF\xBB\xBF)[ \t]*MSH([^\sA-Za-z0-9])([^\sA-Za-z0-9][^\r\n]*)/;

export const readHeader = (bytes: Buffer): Header | undefined => {
  const [, separator, fields] = HEADER_LINE.exec(bytes.toString('latin1', 0, MAX_HEADER_BYTES)) ?? [];
  return separator && fields ? ['MSH', separator, ...fields.split(separator)] : undefined;
};

const UNREADABLE: Header = Object.assign(['MSH', '|', '^~\\&'], { 11: 'P', 12: '2.5.1' });

export const isAcknowledgement = (header: Header): boolean => header[9]?.slice(0, 3) === 'ACK';

/** By HL7 table 0155. */
const isAskedFor = (condition: string, isSuccess: boolean): boolean =>
  condition === 'AL' || condition === (isSuccess ? 'SU' : 'ER');

const conditionIn = (field = ''): string => /^(AL|NE|ER|SU)$/.exec(field.trim().toUpperCase())?.[0] ?? '';

const codesAskedFor = (header: Header | undefined, { kind }: Verdict): string[] => {
  const isSuccess = kind === 'stored';
  const [accept, application] = [conditionIn(header?.[15]), conditionIn(header?.[16])];
  const applicationCode = isSuccess ? 'AA' : 'AR';
  if (!accept && !application) return [applicationCode];
  const applicationCodes = isAskedFor(application, isSuccess) ? [applicationCode] : [];
  // A sender that leaves MSH-15 empty still waits for some answer.
  if (accept ? !isAskedFor(accept, isSuccess) : applicationCodes.length) return applicationCodes;
  // A message that was not committed never reached the application.
  return isSuccess ? ['CA', ...applicationCodes] : [kind === 'refused' ? 'CR' : 'CE'];
};

/** The values of MSA-1 to answer with, in order. With `singleAck` there is one, whatever MSH-15 and MSH-16 say. */
export const codesFor = (header: Header | undefined, verdict: Verdict, singleAck = false): string[] => {
  const codes = codesAskedFor(header, verdict);
  return singleAck ? [...codes, ...codesAskedFor(undefined, verdict)].slice(0, 1) : codes;
};

// MSH-10 holds 20 characters in most versions.
const ID_PREFIX = randomBytes(5).toString('hex');
let answered = 0;

export const toAcknowledgement = (header: Header = UNREADABLE, code: string, verdict: Verdict): Buffer => {
  const [, separator = '|', declared = ''] = header;
  const component = declared[0];
  const version = Number.parseFloat(header[12] ?? '');
  const trigger = header[9]?.split(component ?? '^')[1];
  const type = trigger ? ['ACK', trigger, ...(version >= 2.4 ? ['ACK'] : [])].join(component) : 'ACK';
  const time = `${new Date().toISOString().slice(0, 19).replace(/\D/g, '')}+0000`;
  const id = ID_PREFIX + (answered++).toString(36);
  const msh = ['MSH', declared, header[5], header[6], header[3], header[4], time, '', type, id, header[11], header[12]];
  if (header[18]) msh[17] = header[18];
  const segments = [msh, ['MSA', code, header[10]]];
  if (verdict.kind !== 'stored') {
    const cause = [...verdict.cause].map((sign) => ((separator + declared).includes(sign) ? ' ' : sign)).join('');
    segments[1]?.push(cause.slice(0, 80));
    const error = ['207', 'Application internal error', 'HL70357'].join(component);
    if (version >= 2.5) segments.push(['ERR', '', '', error, 'E', '', '', '', cause]);
  }
  return Buffer.from(segments.map((fields) => `${fields.join(separator)}\r`).join(''), 'latin1');
};
