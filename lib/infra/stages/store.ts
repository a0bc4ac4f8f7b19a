import type { Platform } from '../platform.ts';
import { Stage } from '../stage.ts';

export const addStore = (platform: Platform): Stage => {
  const { topics, parameters } = platform;
  const { fhirServerUrl, fhirServerSecretArn } = parameters;
  const stage = new Stage(platform, 'store', {
    description: 'Keeps the charts, on the FHIR server too if there is one, and passes on what changed',
    reads: [topics.bundles],
    writes: [topics.matching],
    callsOutside: true,
    settings: { ...platform.chartSettings, fhirServerUrl, fhirServerSecretArn },
    tuning: { timeoutSeconds: 120 },
  });
  stage.grants.charts();
  stage.grants.fhirServer();
  stage.grants.items('feed', 'UpdateItem');
  return stage;
};
