import { readFile } from 'node:fs/promises';
import { delimiter } from 'node:path';
import { fileURLToPath } from 'node:url';
import { installOnce, runTool } from '../../lib/tools/local/install.ts';
import { mavenClassPath } from '../../lib/tools/local/maven.ts';
import { startChild } from '../../lib/tools/local/processes.ts';

const SOURCE = fileURLToPath(new URL('HapiServer.java', import.meta.url));
const ARTIFACTS = [
  'ca.uhn.hapi.fhir:hapi-fhir-jpaserver-base:8.8.0',
  'ca.uhn.hapi.fhir:hapi-fhir-caching-caffeine:8.8.0',
  'com.h2database:h2:2.3.232',
  'org.eclipse.jetty.ee10:jetty-ee10-servlet:12.0.41',
];
/** For a quick start rather than peak speed. */
const JVM_OPTIONS = ['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', '-Xms512m', '-Xmx2g'];

const install = async () => {
  const jars = await mavenClassPath('hapi-jpa', ARTIFACTS);
  const classes = await installOnce('hapi-jpa-main', [ARTIFACTS, await readFile(SOURCE, 'utf8')], (directory) =>
    runTool('javac', ['-proc:none', '-cp', jars, '-d', directory, SOURCE]),
  );
  return [classes, jars].join(delimiter);
};

/** Starts HAPI's JPA server, empty. That takes a while, so start one for a whole test file. */
export const startFhirServer = async () => {
  const { promise, resolve, reject } = Promise.withResolvers();
  const lines = [];
  const child = startChild(['java', ...JVM_OPTIONS, '-cp', await install(), 'HapiServer'], {
    onLine: (line) => (line.startsWith('Listening at ') ? resolve(line.split(' ').at(-1)) : lines.push(line)),
  });
  child.exited.then(() => reject(new Error(`HAPI did not start:\n${lines.join('\n')}`)));
  const url = await promise;

  const send = async (method, path, resource) => {
    const headers = { 'content-type': 'application/fhir+json', 'cache-control': 'no-cache' };
    const response = await fetch(`${url}/${path}`, { method, headers, body: resource && JSON.stringify(resource) });
    return JSON.parse(await response.text());
  };
  return {
    url,
    send,
    search: async (query) => ((await send('GET', `${query}&_count=200`)).entry ?? []).map(({ resource }) => resource),
    stop: () => child.kill(),
  };
};
