import { PermanentError } from '../../../core/errors.ts';
import { createBundleStore } from '../../store/bundle-store.ts';
import { encodePlainly } from '../codecs/open.ts';
import type { OpenStep, StepSetting } from './journey.ts';

export const storeStep = ({ notify }: { readonly notify: boolean }, setting: StepSetting): OpenStep => {
  const bundles = createBundleStore({ ...setting, charts: setting.charts(), topics: setting.pipelineTopics });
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
