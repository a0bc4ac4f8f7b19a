import { STORIES } from './stories/index.ts';
import { usCoreCharts } from './us-core.ts';
import { tellStories } from './ward.ts';

usCoreCharts();

describe('the stories end the same way with the profile', () =>
  tellStories(STORIES, undefined, { config: { feeds: { '*': { profile: 'us-core' } } } }));
