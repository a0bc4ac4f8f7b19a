import type { FhirDocument } from '../documents/fhir.ts';
import type { Hl7Document, ShownField } from '../documents/hl7.ts';
import type { ShownDocument, ShownRecord } from '../documents/record.ts';
import { type Child, element, fill, tag } from './dom.ts';
import { count } from './format.ts';
import { button, leftOut, notice } from './parts.ts';

/** Past this many, segments start closed. */
const OPEN_SEGMENTS = 30;

/** A fault or warning, shown beside its field. */
export interface Mark {
  readonly position?: string | undefined;
  readonly message: string;
  readonly tone: 'bad' | 'warn';
}

/** Makes its content only when it is first opened. */
const folded = (summary: Child, content: () => Child, open: boolean) => {
  const details = element('details', { open }, tag('summary', summary), open && content());
  details.ontoggle = () => details.childElementCount === 1 && fill(details, details.firstChild as Node, content());
  return details;
};

const fieldRow = ({ position, label, name, raw, repetitions }: ShownField, marks: readonly Mark[]) => {
  const own = marks.filter((mark) => mark.position === position);
  const components = repetitions.map((parts) =>
    tag(
      'div.components',
      parts.map((part) =>
        tag(
          'span',
          element('small', { title: `${label}.${part.number}` }, part.name ?? `.${part.number}`),
          ' ',
          tag('bdi', part.raw),
        ),
      ),
    ),
  );
  return tag(
    `div.field.${own[0]?.tone ?? ''}`,
    tag('code', label),
    tag('span.name', name),
    tag(
      'div',
      components.length ? components : tag('bdi', raw || tag('small', 'empty')),
      own.map(({ message }) => tag('p.mark', message)),
    ),
  );
};

const namedFields = ({ segments }: Hl7Document, marks: readonly Mark[]): Child =>
  segments.map(({ position, label, name, fields }) => {
    const isMarked = [position, ...fields.map((field) => field.position)].some((each) =>
      marks.some((mark) => mark.position === each),
    );
    const isOpen = isMarked || (label !== 'MSH' && segments.length <= OPEN_SEGMENTS);
    const rows = () => fields.map((field) => fieldRow(field, marks));
    return folded([tag('strong', position), tag('span.muted', name)], rows, isOpen);
  });

const rawSegments = ({ segments }: Hl7Document): Child =>
  tag(
    'pre',
    segments.map(({ label, raw }) => tag('div.segment', tag('b', label), raw.slice(label.length))),
  );

const ENVELOPE = ['MessageHeader', 'Provenance'];
const JSON_NAME = /^( *)("(?:[^"\\]|\\.)*":)?(.*)$/;

const highlighted = (json: string) =>
  tag(
    'pre.json',
    json.split('\n').map((line) => {
      const [, indent, name, rest = line] = JSON_NAME.exec(line) ?? [];
      return [indent, name && tag('span', name), `${rest}\n`];
    }),
  );

const entryList = ({ entries }: FhirDocument): Child => {
  // The last entry with the message's own content starts open, so that the list above it stays in sight.
  const opened = entries.findLast(({ type, method }) => !ENVELOPE.includes(type) && method === 'PUT') ?? entries[0];
  return entries.map((entry) =>
    folded(
      [tag('strong', entry.type), tag('bdi.muted', entry.summary), entry.method && tag('code', entry.method)],
      () => highlighted(entry.json),
      entry === opened,
    ),
  );
};

export const pane = (title: string, tools: Child, ...content: Child[]) =>
  element('section.card.pane', { ariaLabel: title }, tag('header', tag('h2', title), tools), content);

const hl7Pane = (document: Hl7Document, marks: readonly Mark[], warning: Child) => {
  const body = tag('div', namedFields(document, marks));
  let isRaw = false;
  const toggle = button('Show as sent', () => {
    isRaw = !isRaw;
    toggle.textContent = isRaw ? 'Show fields' : 'Show as sent';
    fill(body, isRaw ? rawSegments(document) : namedFields(document, marks));
  });
  return pane('HL7 v2', toggle, warning, body, leftOut(document.omitted, 'segment'));
};

export const documentPane = (document: ShownDocument, marks: readonly Mark[] = [], warning?: Child) => {
  if (document.kind === 'hl7') return hl7Pane(document, marks, warning);
  if (document.kind === 'text') return pane('Text', undefined, warning, tag('pre', document.text));
  return pane('FHIR R4', undefined, warning, entryList(document), leftOut(document.omitted, 'resource'));
};

export const recordPane = ({ document, bytes, isTruncated }: ShownRecord, marks?: readonly Mark[]) =>
  documentPane(document, marks, isTruncated && notice('warn', `This is only the start of ${count(bytes, 'byte')}.`));
