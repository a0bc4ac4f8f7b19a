import { lists } from './lists.ts';
import { orders } from './orders.ts';
import { people } from './people.ts';
import { results } from './results.ts';
import { visits } from './visits.ts';

export const STORIES = { ...people, ...visits, ...orders, ...results, ...lists };
