export * from './convert/index.ts';
export { OutageError, PermanentError, UsageError } from './core/errors.ts';
export { defineConfig, type WardwireConfig } from './pipeline/config/define.ts';
export * from './pipeline/routes/index.ts';
export { type ConsumedMessage, readValue } from './runtime/kafka/read-value.ts';
export { compileSearchParameters, type SearchParameterConfig } from './search/custom.ts';
export * from './search/index.ts';

// The command finds itself a newer Node. A program that imports us would fail later, and obscurely.
if (Number.parseInt(process.versions.node, 10) < 24)
  throw new Error(`Wardwire needs Node 24 or later, and this is ${process.version}`);
