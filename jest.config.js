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

export default {
  // Generous, since a limit here only ends a hung test: speed belongs in the benchmarks.
  testTimeout: 600_000,
  maxWorkers: 2,
  projects: [
    { ...shared, displayName: 'unit', testMatch: ['**/*.test.ts', '!**/*.live.test.ts'] },
    { ...shared, displayName: 'live', testMatch: ['**/*.live.test.ts'] },
  ],
};
