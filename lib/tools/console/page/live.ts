import { type Child, fill, tag } from './dom.ts';
import { button, failure, loading } from './parts.ts';

const REFRESH_MS = 3000;
/** After a slow answer, the page waits this many times as long before it asks again, to spare the API. */
const REST_FACTOR = 5;

interface Source<Value> {
  load(): Promise<Value>;
  render(value: Value): Child;
  /** Whether to keep asking. Without it the region is loaded once. */
  isChanging?(value: Value): boolean;
}

export interface Region {
  readonly element: HTMLElement;
  /** Asks again, leaving what is shown until the answer comes. */
  refresh(): Promise<void>;
  /** Asks again, for a question that has changed. */
  restart(): Promise<void>;
}

/** Keeps the keyboard's place, on the same link or on the button with the same id. */
const fillKeepingFocus = (parent: HTMLElement, content: Child): void => {
  const idOrHrefOf = (each: Element | null) => each?.id || each?.getAttribute('href');
  const key = parent.contains(document.activeElement) && idOrHrefOf(document.activeElement);
  fill(parent, content);
  if (key)
    [...parent.querySelectorAll<HTMLElement>('a, button')]
      .find((each) => idOrHrefOf(each) === key)
      ?.focus({ preventScroll: true });
};

/** A part of the page that shows an answer, or that it is loading or has failed. It rests while out of sight. */
export const live = <Value>({ load, render, isChanging }: Source<Value>): Region => {
  const [problem, content] = [tag('div'), tag('div.stack')];
  const element = tag('div.region', problem, content);
  let shown: string | undefined;
  let turn = 0;

  const refreshAfter = (ownTurn: number, ms: number): void => {
    setTimeout(() => {
      if (ownTurn !== turn || !element.isConnected) return;
      const selection = getSelection();
      const isSelecting = selection?.type === 'Range' && content.contains(selection.anchorNode);
      if (document.hidden || isSelecting) refreshAfter(ownTurn, 500);
      else void refresh();
    }, ms);
  };

  let keepsAsking = false;
  const refresh = async (): Promise<void> => {
    const ownTurn = ++turn;
    const start = performance.now();
    try {
      const value = await load();
      if (ownTurn !== turn) return;
      const json = JSON.stringify(value);
      if (json !== shown) fillKeepingFocus(content, render(value));
      shown = json;
      keepsAsking = isChanging?.(value) ?? false;
      fill(problem);
    } catch (error) {
      if (ownTurn !== turn) return;
      if (shown === undefined) fill(content);
      const notice = failure(error, button('Try again', shown === undefined ? restart : refresh));
      // An unchanged failure is not shown again, since a screen reader would announce it at each try.
      if (notice.textContent !== problem.textContent) fill(problem, notice);
    }
    content.classList.toggle('stale', problem.hasChildNodes());
    if (keepsAsking) refreshAfter(ownTurn, Math.max(REFRESH_MS, (performance.now() - start) * REST_FACTOR));
  };

  const restart = (): Promise<void> => {
    shown = undefined;
    keepsAsking = false;
    fill(problem);
    fill(content, loading());
    return refresh();
  };

  void restart();
  return { element, refresh, restart };
};

export const always = (): boolean => true;
