import { openTable } from '../aws/table.ts';
import { sharedBucket } from '../kafka/resources.ts';
import { readSettings } from '../settings.ts';
import type { ChartStorage } from './bundle-store.ts';
import { openChartTable } from './chart-table.ts';

/** Where this function's settings say that the charts are. */
export const openChartStorage = (): ChartStorage => {
  const { chartTable, mentions } = readSettings(['chartTable', 'mentions']);
  return { table: openChartTable(openTable(chartTable)), bucket: sharedBucket(), mentions };
};
