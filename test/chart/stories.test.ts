// `test/pipeline/store/server.test.ts` tells the same stories to a FHIR server.
import { STORIES } from './stories/index.ts';
import { tellStories } from './ward.ts';

tellStories(STORIES);
