import { element } from './dom.ts';

const AGE_UNITS = [
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
  ['second', 1000],
] as const;

const relative = new Intl.RelativeTimeFormat('en', { style: 'narrow' });
const clock = new Intl.DateTimeFormat('en-GB', { dateStyle: 'medium', timeStyle: 'medium' });

export const number = (count: number): string => count.toLocaleString('en-US');

export const count = (amount: number, noun: string): string => `${number(amount)} ${noun}${amount === 1 ? '' : 's'}`;

const describeAge = (iso: string): string => {
  const ahead = Date.parse(iso) - Date.now();
  const [unit, size] = AGE_UNITS.find(([, each]) => Math.abs(ahead) >= 2 * each) ?? [];
  return unit && size ? relative.format(Math.trunc(ahead / size), unit) : 'now';
};

/** In this computer's zone, with UTC on hover. */
export const time = (at: number | string): HTMLTimeElement => {
  const iso = new Date(at).toISOString();
  return element('time', { dateTime: iso, title: iso }, clock.format(new Date(at)));
};

export const age = (at: number | string): HTMLTimeElement => {
  const iso = new Date(at).toISOString();
  return element('time.age', { dateTime: iso, title: iso }, describeAge(iso));
};

export const updateAges = (): void => {
  for (const each of document.querySelectorAll<HTMLTimeElement>('time.age'))
    each.textContent = describeAge(each.dateTime);
};
