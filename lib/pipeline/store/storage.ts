import { readSettings } from '../../core/settings.ts';
import { openTable } from '../../runtime/aws/table.ts';
import { sharedBucket } from '../../runtime/kafka/resources.ts';
import type { ChartStorage } from './bundle-store.ts';
import { openChartTable } from './chart-table.ts';

/** Where this function's settings say that the charts are. */
export const openChartStorage = (): ChartStorage => {
  const { chartTable, mentions } = readSettings(['chartTable', 'mentions']);
  return { table: openChartTable(openTable(chartTable)), bucket: sharedBucket(), mentions };
};
