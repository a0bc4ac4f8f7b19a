import { PermanentError } from '../../../core/errors.ts';
import { createBundleStore } from '../../store/bundle-store.ts';
import { encodePlainly } from '../codecs/open.ts';
import type { OpenStep, StepServices } from './route-run.ts';

/** The `.store()` step. It has its own module so that only a route that stores loads the chart engine. */
export const storeStep = ({ notify }: { readonly notify: boolean }, services: StepServices): OpenStep => {
  const bundles = createBundleStore({ ...services, charts: services.charts(), topics: services.pipelineTopics });
  return (batch) => {
    const store = bundles.open(batch);
    return async (item, { record, note }) => {
      const json = item.converted?.json ?? (await encodePlainly(item.value()));
      const key = item.converted?.key ?? item.inheritedKey ?? record.key;
      const [stored] = await store([{ json, record, key, eventId: item.eventId, isSilent: !notify }]);
      if (stored instanceof PermanentError) throw stored;
      Object.assign(note, stored?.note);
      return [item];
    };
  };
};
