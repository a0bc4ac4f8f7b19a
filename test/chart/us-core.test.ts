import { usCoreCharts } from './us-core.ts';

usCoreCharts();
