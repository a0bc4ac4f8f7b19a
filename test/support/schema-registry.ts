import { join } from 'node:path';
import { installOnce, runTool } from '../../lib/tools/local/install.ts';
import { QUICK_START } from '../../lib/tools/local/kafka/java.ts';
import { startChild } from '../../lib/tools/local/processes.ts';

// Maven Central has this release as a whole application.
const NAME = 'apicurio-registry-app-2.3.1.Final';
const ARTIFACT = 'io.apicurio:apicurio-registry-app:2.3.1.Final:tar.gz:all';

const install = () =>
  installOnce('apicurio', ARTIFACT, (directory) =>
    runTool(
      'mvn',
      [
        '--batch-mode',
        '--quiet',
        'org.apache.maven.plugins:maven-dependency-plugin:3.8.1:unpack',
        `-Dartifact=${ARTIFACT}`,
        '-DoutputDirectory=.',
      ],
      directory,
    ),
  );

/** Starts Apicurio Registry, empty. `url` is where it speaks Confluent's API. */
export const startSchemaRegistry = async () => {
  const { promise, resolve, reject } = Promise.withResolvers();
  const lines = [];
  const options = ['-Dquarkus.http.host=127.0.0.1', '-Dquarkus.http.port=0', '-Xmx400m', ...QUICK_START];
  const child = startChild(['java', ...options, '-jar', join(await install(), `${NAME}-runner.jar`)], {
    onLine(line) {
      const origin = /Listening on: (http:\S+)/.exec(line)?.[1];
      if (origin) resolve(origin);
      lines.push(line);
    },
  });
  child.exited.then(() => reject(new Error(`Apicurio did not start:\n${lines.join('\n')}`)));
  return { url: `${await promise}/apis/ccompat/v6`, stop: () => child.kill() };
};
