import type { Answer, Question } from '../../actions/index.ts';
import { ask } from '../ask.ts';
import { documentPane } from '../documents.ts';
import { type Child, element, fill, tag } from '../dom.ts';
import { count } from '../format.ts';
import { badge, button, empty, facts, failure, heading, leftOut, loading, notice, table } from '../parts.ts';

type Previewed = Answer<'preview'>['messages'][number];

/** A text box stalls the page on much more than this. */
const MAX_EDITABLE_LENGTH = 100_000;
const MAX_FILE_MIB = 32;

const EXAMPLE = String.raw`MSH|^~\&|LAB|EXAMPLE|WARDWIRE|HIE|20260309113045-0400||ORU^R01^ORU_R01|EXAMPLE1|P|2.5.1
PID|1||1000001^^^EXAMPLE^MR||SAMPLE^ALEX||19840730|M
OBR|1||L1001^LAB|2345-7^Glucose^LN|||20260309103000-0400|||||||||||||||20260309113000-0400||CH|F
OBX|1|NM|2345-7^Glucose^LN||212|mg/dL^^UCUM|70-99|H|||F`;

/** Kept while the user looks at other views, and never in the browser's storage. */
let draft = '';

const matchTable = ({ matches, misses, omittedMatches }: Extract<Previewed, { outcome: 'converted' }>): Child => {
  const rows = [
    ...matches.map(({ subscription, resource }) => [badge('good', 'matches'), subscription, resource, '']),
    ...misses.map(({ subscription, resource, reason }) => [badge('plain', 'no match'), subscription, resource, reason]),
  ];
  if (!rows.length) return notice('plain', 'No subscription asks for these types of resource.');
  return [
    tag('div.short', table(['Result', 'Subscription', 'Resource.id', 'Why not'], rows)),
    leftOut(omittedMatches, 'matching pair'),
  ];
};

const renderMessage = (message: Previewed): Child => {
  const { outcome, type, key, controlId, feed, source } = message;
  const verdict = badge(({ converted: 'good', ignored: 'plain', refused: 'bad' } as const)[outcome], outcome);
  const head = facts({ Outcome: verdict, Type: type, Patient: key, 'Control id': controlId, Feed: feed });
  if (outcome === 'ignored')
    return [head, notice('plain', 'The pipeline passes over such a message.'), documentPane(source)];
  if (outcome === 'refused') {
    const { code, reason, position } = message;
    const mark = { position, message: reason, tone: 'bad' } as const;
    return [head, notice('bad', tag('code', code), tag('span', reason)), documentPane(source, [mark])];
  }
  const marks = message.warnings.map((warning) => ({ ...warning, tone: 'warn' }) as const);
  const warnings = marks.map(({ position, message: text }) => tag('li', tag('code', position), ` ${text}`));
  return [
    head,
    warnings.length > 0 && notice('warn', tag('ul', warnings)),
    matchTable(message),
    tag('div.pair', documentPane(source, marks), documentPane(message.bundle)),
  ];
};

const render = ({ messages, omitted, isShortened }: Answer<'preview'>): Child => [
  isShortened && notice('warn', 'Attachments were cut short, since the whole is too large to try here.'),
  !messages.length && empty('There is no message in this text', 'An HL7 v2 message begins with MSH.'),
  messages.map((message) => tag('article.stack', renderMessage(message))),
  leftOut(omitted, 'message', '`wardwire convert` takes any number.'),
];

/** A file goes as bytes, so that the pipeline reads its character set as it would a feed's. */
const toBase64 = (file: File) =>
  new Promise<string>((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(`${reader.result}`.split(',')[1] ?? '');
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });

export const tryView = (origin?: string): Child => {
  const result = tag('div.stack');
  const placeholder = 'Paste an HL7 v2 message. Nothing is stored or sent on.';
  const box = element('textarea', {
    ariaLabel: 'HL7 v2 message',
    placeholder,
    autocomplete: 'off',
    wrap: 'off',
    value: draft,
  });
  /** What Convert sends in place of the box's text, until that is edited. */
  let held: Question<'preview'> | undefined;
  let turn = 0;

  const setText = (text: string) => {
    draft = text.length > MAX_EDITABLE_LENGTH ? '' : text;
    box.value = draft;
    box.placeholder = draft === text ? placeholder : `${count(text.length, 'character')}, too many to edit here.`;
  };

  const convert = async (question: Question<'preview'> = held ?? { text: box.value }) => {
    const ownTurn = ++turn;
    fill(result, loading('Converting…'));
    try {
      const answer = await ask('preview', question);
      if (ownTurn !== turn) return;
      if (held && !answer.isShortened) setText(answer.messages.map(({ text }) => text).join('\n\n'));
      fill(result, render(answer));
    } catch (error) {
      if (ownTurn === turn) fill(result, failure(error));
    }
  };

  const hold = (question: Question<'preview'>, text = '') => {
    held = question;
    setText(text);
    void convert();
  };

  const open = async (file: File) => {
    if (file.size > MAX_FILE_MIB * 2 ** 20) throw new Error(`The file is over the limit of ${MAX_FILE_MIB} MiB`);
    hold({ file: await toBase64(file) });
  };

  box.oninput = (event) => {
    held = undefined;
    draft = box.value;
    box.placeholder = placeholder;
    // The earlier result is cleared, so that it is not taken for the result of this text.
    turn++;
    fill(result);
    if ((event as InputEvent).inputType === 'insertFromPaste') void convert();
  };
  box.onpaste = (event) => {
    const text = event.clipboardData?.getData('text/plain') ?? '';
    if (text.length <= MAX_EDITABLE_LENGTH) return;
    event.preventDefault();
    hold({ text }, text);
  };
  box.onkeydown = (event) => {
    if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) void convert();
  };
  const chooser = element('input', { type: 'file' });
  chooser.onchange = async () => {
    for (const file of chooser.files ?? []) await open(file).catch((error) => fill(result, failure(error)));
    chooser.value = '';
  };
  if (origin) hold({ origin });

  const tools = tag(
    'div.tools',
    button('Convert', () => convert(), 'primary'),
    button('Open a file…', () => chooser.click()),
    button('Use an example', () => hold({ text: EXAMPLE }, EXAMPLE)),
    tag('span.muted', 'Ctrl+Enter converts, with the configuration and subscriptions that are deployed now.'),
  );
  return [heading('Try a message'), tag('div.stack', box, tools, result)];
};
