// What `--secret` and `--produce` put into a pipeline.

import { readFile } from 'node:fs/promises';
import { CreateSecretCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { UsageError } from '../../../core/errors.ts';
import { HEADER } from '../../../core/headers.ts';
import { splitBytes } from '../../../hl7v2/splitter.ts';
import type { Operator } from '../../local/operator.ts';
import { sizeOf } from '../streams.ts';

interface NamedFile {
  readonly name: string;
  readonly file: string;
  readonly bytes: Buffer;
}

/** Reads the files of an option that is written `NAME=FILE`. */
export const readNamedFiles = (usage: string, settings: readonly string[] = []): Promise<NamedFile[]> =>
  Promise.all(
    settings.map(async (setting) => {
      const [name, file] = setting.split(/=(.*)/s);
      if (!name || !file || file === '-') throw new UsageError(`write ${usage}, and not "${setting}"`);
      await sizeOf(file);
      return { name, file, bytes: await readFile(file) };
    }),
  );

const textOf = (bytes: Buffer) => new TextDecoder().decode(bytes).replace(/\r?\n$/, '');

/** moto finds a secret by the last part of whatever ARN it is asked for. */
export const createSecret = async ({ name, bytes }: NamedFile): Promise<void> => {
  const secret = { Name: name.split(':').at(-1), SecretString: textOf(bytes) };
  await new SecretsManagerClient().send(new CreateSecretCommand(secret));
};

const recordsIn = ({ file, bytes }: NamedFile): { where: string; value: Buffer }[] => {
  // Latin-1 keeps every byte as it is.
  const text = bytes.toString('latin1').replace(/^\xEF\xBB\xBF/, '');
  if (/^\s*(MSH|[FB]HS)\W/.test(text))
    return splitBytes(bytes).map(({ bytes: value, error }, index) => {
      if (error) throw new UsageError(`${file}: ${error.message}`);
      return { where: `${file}, message ${index + 1}`, value };
    });
  return text
    .split(/\r\n?|\n/)
    .flatMap((line, index) =>
      line.trim() ? { where: `${file}:${index + 1}`, value: Buffer.from(line, 'latin1') } : [],
    );
};

/** To one partition, so that records with no key keep their order. */
export const produceFile = async ({ producer, topicExists }: Operator, source: NamedFile): Promise<void> => {
  const topic = source.name;
  if (!(await topicExists(topic)))
    throw new UsageError(`--produce names the topic ${topic}, which the configuration does not declare`);
  await producer.send(
    recordsIn(source).map(({ where, value }) => ({
      topic,
      partition: 0,
      value,
      headers: { [HEADER.localSource]: where },
    })),
  );
};
