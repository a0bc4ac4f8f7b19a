// Runs a directory's acceptance stories through `wardwire run`: with the chart table alone, and with a FHIR server.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';

// The tests' helpers have no types, so the type checker must not follow this import.
const { startFhirServer } = await import(new URL('../test/support/fhir-server.ts', import.meta.url).href);
const [directory = ''] = process.argv.slice(2);

const runStories = async (...options: string[]): Promise<void> => {
  const runner = [join(directory, 'run-stories.mjs'), join(directory, 'stories.mjs')];
  const command = [process.execPath, 'bin/wardwire.js', '--run', ...options];
  const [status] = await once(spawn(process.execPath, [...runner, '--', ...command], { stdio: 'inherit' }), 'exit');
  if (status !== 0) process.exitCode = 1;
};

await runStories();
const server = await startFhirServer();
try {
  await runStories('--fhir-server', server.url);
} finally {
  await server.stop();
}
