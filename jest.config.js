const shared = {
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.ts$': '<rootDir>/test/support/strip-types.cjs' },
  moduleNameMapper: {
    '^wardwire$': '<rootDir>/lib/index.ts',
    '^wardwire/sender$': '<rootDir>/lib/sender.ts',
    '^wardwire/testing$': '<rootDir>/lib/testing.ts',
    '^wardwire/cdk$': '<rootDir>/lib/infra/index.ts',
  },
  setupFiles: ['<rootDir>/test/support/offline.ts'],
  roots: ['<rootDir>/test'],
};

const LIVE = '**/*.live.test.ts';

/** These need no broker either, but they synthesize stacks or start a FHIR server, which takes minutes. */
const SLOW = [
  '**/test/infra/**/*.test.ts',
  '**/test/api/permissions.test.ts',
  '**/test/pipeline/routes/stack.test.ts',
  '**/test/pipeline/store/server.test.ts',
];

const except = (...patterns) => patterns.map((pattern) => `!${pattern}`);

export default {
  // Generous, since a limit here only ends a hung test: speed belongs in the benchmarks.
  testTimeout: 600_000,
  maxWorkers: 2,
  projects: [
    { ...shared, displayName: 'unit', testMatch: ['**/*.test.ts', ...except(LIVE, ...SLOW)] },
    { ...shared, displayName: 'slow', testMatch: [...SLOW, ...except(LIVE)] },
    { ...shared, displayName: 'live', testMatch: [LIVE] },
  ],
};
