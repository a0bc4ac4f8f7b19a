import { createReadStream } from 'node:fs';
import { zoneNamed } from '../../../convert/datatypes/zone.ts';
import { PermanentError, UsageError } from '../../../core/errors.ts';
import { eventsOfJson } from '../../../fhir/decode.ts';
import type { ResourceEvent } from '../../../fhir/event.ts';
import { loadConfig } from '../../../pipeline/config/load.ts';
import { compileSearchParameters } from '../../../search/custom.ts';
import { resourceTypes } from '../../../search/definitions.ts';
import { splitJson } from '../../../search/json-splitter.ts';
import { remark } from '../../text/terminal.ts';
import type { ExitCode, Values } from '../command.ts';
import { explainer, loadRules, matcher } from '../match-report.ts';
import { sizeOf, writeOut } from '../streams.ts';

export const operands = '[FILE...]';

export const forms = ['--subscriptions FILE [options] [FILE...]'];

export const description = `\
Prints {"subscription":"ID","resource":"Type/id"} for each match. FILE holds FHIR R4 resources, bundles or messages of
Smile CDR or HAPI, as NDJSON or JSON. No FILE, or -, is stdin.`;

export const OPTIONS = {
  subscriptions: { value: 'FILE', help: 'R4 Subscriptions, as NDJSON, JSON, an array or a Bundle' },
  explain: { help: 'Say for every subscription and resource why it did or did not match' },
  only: { value: 'ID', help: 'Try only this subscription' },
  config: { value: 'FILE', help: 'Search parameters of your own (default: wardwire.config.ts, if there is one)' },
  timezone: { value: 'ZONE', help: 'The IANA zone of dates without an offset (default: UTC)' },
  'base-url': { value: 'URL', help: 'The FHIR server whose absolute references equal their relative forms' },
} as const;

const OUTPUT_CHUNK = 1 << 16;

/** Goes on after what it cannot read, and tells whether there was any such thing. */
const matchFile = async (file: string, report: (event: ResourceEvent) => string): Promise<boolean> => {
  const name = file === '-' ? 'stdin' : file;
  const knownTypes = new Set(resourceTypes);
  let isWhole = true;
  const complain = (where: string, error: unknown) => {
    const { syscall, code, message } = error as NodeJS.ErrnoException;
    if (!(error instanceof PermanentError) && (!syscall || syscall === 'write')) throw error;
    remark(`wardwire: ${where}: ${syscall ? `cannot be read (${code})` : message}`);
    isWhole = false;
  };
  try {
    for await (const texts of splitJson(file === '-' ? process.stdin : createReadStream(file))) {
      let output = '';
      for (const { bytes, line } of texts) {
        try {
          for (const event of eventsOfJson(bytes)) {
            if (!knownTypes.has(event.resourceType))
              remark(`warning: ${name}:${line}: ${event.resourceType} is no R4 resource type, so only [*] matches it`);
            knownTypes.add(event.resourceType);
            output += report(event);
            if (output.length < OUTPUT_CHUNK) continue;
            await writeOut(output);
            output = '';
          }
        } catch (error) {
          complain(`${name}:${line}`, error);
        }
      }
      await writeOut(output);
    }
  } catch (error) {
    complain(name, error);
  }
  return isWhole;
};

export const run = async (values: Values<typeof OPTIONS>, named: string[]): Promise<ExitCode> => {
  const { subscriptions, only, timezone, 'base-url': baseUrl } = values;
  const files = named.length ? named : ['-'];
  if (!subscriptions) throw new UsageError('name the subscriptions: wardwire match --subscriptions FILE [FILE...]');
  if (subscriptions === '-' && files.includes('-'))
    throw new UsageError('stdin cannot hold both the subscriptions and the resources');
  if (baseUrl !== undefined && !URL.canParse(baseUrl)) throw new UsageError('--base-url must be a URL');
  if (timezone !== undefined) zoneNamed(timezone);
  await Promise.all(files.map(sizeOf));

  const searchParameters = compileSearchParameters((await loadConfig(values.config)).config.searchParameters);
  const rules = (await loadRules(subscriptions, { timezone, baseUrl, searchParameters })).filter(
    ({ rule }) => rule.id === (only ?? rule.id),
  );
  if (only && !rules.length) throw new UsageError(`${subscriptions} holds no subscription ${only}`);
  if (!rules.length) remark(`warning: ${subscriptions} holds no subscriptions, so nothing will match`);
  const report = values.explain ? explainer(rules) : matcher(rules);
  let exitCode: ExitCode = 0;
  for (const file of files) if (!(await matchFile(file, report))) exitCode = 1;
  return exitCode;
};
