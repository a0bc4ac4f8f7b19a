import { readFile, writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { installOnce, runTool } from './install.ts';
import { requireTool } from './tools.ts';

const PLUGIN = 'org.apache.maven.plugins:maven-dependency-plugin:3.8.1';

const toDependency = (artifact: string): string => {
  const [group, name, version] = artifact.split(':');
  return `<dependency><groupId>${group}</groupId><artifactId>${name}</artifactId><version>${version}</version></dependency>`;
};

const toProject = (artifacts: readonly string[]): string => `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>local</groupId><artifactId>jars</artifactId><version>1</version>
  <dependencies>${artifacts.map(toDependency).join('')}</dependencies>
</project>`;

/** The class path of `artifacts` (each `group:name:version`) and all that they need. Maven runs only the first time. */
export const mavenClassPath = async (name: string, artifacts: readonly string[]): Promise<string> => {
  await requireTool('java');
  const directory = await installOnce(name, artifacts, async (target) => {
    await requireTool('maven');
    await writeFile(join(target, 'pom.xml'), toProject(artifacts));
    const copy = [`${PLUGIN}:copy-dependencies`, '-DoutputDirectory=jars', '-Dmdep.prependGroupId=true'];
    const list = [`${PLUGIN}:build-classpath`, '-Dmdep.outputFile=order', '-Dmdep.prefix=jars'];
    await runTool('mvn', ['--batch-mode', '--quiet', '-DincludeScope=runtime', ...copy, ...list], target);
  });
  const jars = (await readFile(join(directory, 'order'), 'utf8')).split(delimiter);
  return jars.map((jar) => join(directory, jar)).join(delimiter);
};
