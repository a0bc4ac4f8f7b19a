import { ask, takeToken } from './ask.ts';
import { type Child, element, fill, tag } from './dom.ts';
import { updateAges } from './format.ts';
import { link, pathOf } from './parts.ts';
import { errorsView } from './views/errors.ts';
import { messagesView } from './views/messages.ts';
import { pipelineView } from './views/pipeline.ts';
import { subscriptionsView } from './views/subscriptions.ts';
import { tryView } from './views/try.ts';

interface View {
  readonly path: string;
  readonly title: string;
  /** Takes the rest of the address, which the browser's history keeps, and so never names a patient. */
  render(...rest: string[]): Child;
}

const VIEWS: readonly [View, ...View[]] = [
  { path: 'pipeline', title: 'Pipeline', render: pipelineView },
  { path: 'messages', title: 'Messages', render: messagesView },
  { path: 'errors', title: 'Errors', render: errorsView },
  { path: 'subscriptions', title: 'Subscriptions', render: subscriptionsView },
  { path: 'try', title: 'Try a message', render: tryView },
];

const tabs = VIEWS.map(({ path, title }, index) => Object.assign(link([path], title), { title: `Key ${index + 1}` }));
const pipelineName = tag('span.where');
const main = tag('main');

const readAddress = (): string[] => {
  try {
    return location.hash.split('/').slice(1).filter(Boolean).map(decodeURIComponent);
  } catch {
    return [];
  }
};

const showName = async (): Promise<void> => {
  // A failure is ignored here, since each view shows its own.
  const name = await ask('name', {}).catch(() => '');
  pipelineName.textContent = name.replace(/^the /, '');
};

const show = (): void => {
  if (takeToken() || !pipelineName.textContent) void showName();
  const [path, ...rest] = readAddress();
  const view = VIEWS.find((each) => each.path === path) ?? VIEWS[0];
  for (const tab of tabs) tab.ariaCurrent = tab.hash === pathOf(view.path) ? 'page' : null;
  document.title = `${view.title} · Wardwire`;
  fill(main, view.render(...rest));
  main.querySelector('h1')?.focus({ preventScroll: true });
  scrollTo(0, 0);
};

const onKey = (event: KeyboardEvent): void => {
  const isTyping = event.target instanceof Element && event.target.closest('input, textarea, dialog');
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  tabs[Number(event.key) - 1]?.click();
  const field = event.key === '/' && main.querySelector<HTMLElement>('input, textarea');
  if (!field) return;
  event.preventDefault();
  field.focus();
};

const brand = tag('span.brand', element('img', { src: '/icon.svg', alt: '' }), 'Wardwire');
fill(document.body, tag('header.top', brand, tag('nav', tabs), pipelineName), main);
addEventListener('hashchange', show);
addEventListener('keydown', onKey);
setInterval(updateAges, 1000);
show();
