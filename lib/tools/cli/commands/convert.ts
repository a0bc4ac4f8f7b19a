import { existsSync, writeFileSync } from 'node:fs';
import { dirname, relative } from 'node:path';
import { type Conversion, type Converter, createConverter } from '../../../convert/converter.ts';
import type { Findings } from '../../../convert/findings.ts';
import { describeSafely, PermanentError, UsageError } from '../../../core/errors.ts';
import { parseHeader } from '../../../hl7v2/parse.ts';
import { loadConfig } from '../../../pipeline/config/load.ts';
import { formatCount, printable, remark } from '../../text/terminal.ts';
import type { Source } from '../advice/tally.ts';
import type { ExitCode, Values } from '../command.ts';
import { ConversionReport } from '../convert-report.ts';
import { messagesIn, sizeOf, writeOut } from '../streams.ts';

export const operands = '[FILE...]';

export const description = `\
Prints one FHIR R4 transaction Bundle a line for each HL7 v2 message. A file may hold any number, plain, in a batch or
in MLLP frames. No FILE, or -, is stdin. Refusals and warnings go to stderr, and the other messages are still converted.`;

export const OPTIONS = {
  timezone: { value: 'ZONE', help: 'The IANA zone of times without an offset, such as America/Chicago' },
  charset: { value: 'NAME', help: 'The character set, whatever MSH-18 says, such as windows-1252' },
  config: { value: 'FILE', help: 'Settings for each sender (default: wardwire.config.ts, if there is one)' },
  report: { help: 'End with a report, on stderr, of what a new feed needs, and the setting that answers each finding' },
  codes: { value: 'FILE', help: 'Report, and write the local codes that have no map to a new CSV file, to fill in' },
  quiet: { help: "Leave out each message's warnings" },
} as const;

/** The key under `feeds` that reaches this message's sender. Only MSH-4 can name one. */
const feedKeyIn = (bytes: Buffer, converter: Converter): string | undefined => {
  const sender = converter.senderOf(bytes);
  return sender && (sender.configuredFeed ?? (parseHeader(bytes).field(4)?.text() ? sender.feed : '*'));
};

/** Never replaces a file, which may hold days of someone's mapping. */
const writeCodes = (file: string, csv: string): void => {
  try {
    writeFileSync(file, csv, { flag: 'wx' });
  } catch (error) {
    throw new UsageError(`cannot write ${file} (${(error as NodeJS.ErrnoException).code})`);
  }
};

export const run = async (values: Values<typeof OPTIONS>, named: string[]): Promise<ExitCode> => {
  const { timezone, charset, codes } = values;
  const files = named.length ? named : ['-'];
  const { config, file: configFile } = await loadConfig(values.config);
  const report = values.report || codes ? new ConversionReport() : undefined;
  let source: Source;
  const onFindings = report && ((findings: Findings) => report.addFindings(findings, source));
  const converter = createConverter({ config, timezone, charset, report: !!report, onFindings });
  await Promise.all(files.map(sizeOf));
  if (codes && existsSync(codes)) throw new UsageError(`${codes} exists, and may be filled in: name a new file`);

  const totals = { converted: 0, ignored: 0, refused: 0 };
  const refuse = (from: Source, reason: string, code?: string): undefined => {
    totals.refused++;
    report?.addRefusal(reason, from, code);
    remark(`wardwire: ${from.where}: ${reason}`);
  };
  const convert = (bytes: Buffer): Conversion | undefined => {
    try {
      return converter.convert(bytes);
    } catch (error) {
      return refuse(source, describeSafely(error), error instanceof PermanentError ? error.code : undefined);
    }
  };
  for await (const { bytes, where } of messagesIn(files, (where, reason) => refuse({ where }, reason))) {
    source = { where, feed: report && feedKeyIn(bytes, converter) };
    const conversion = convert(bytes);
    if (!conversion) continue;
    totals[conversion.status]++;
    report?.add(conversion, source);
    if (conversion.status === 'ignored') continue;
    // The report counts warnings, which is of more use than a list over a large input.
    if (!values.quiet && !report)
      for (const { position, message } of conversion.warnings) remark(`warning: ${where}: ${position}: ${message}`);
    await writeOut(`${printable(conversion.json)}\n`);
  }

  const { converted, ignored, refused } = totals;
  const summary = `Converted ${formatCount(converted, 'message')}, ignored ${ignored} and refused ${refused}.`;
  if (report)
    console.error([summary, ...report.lines(codes && relative(dirname(configFile ?? '.'), codes))].join('\n'));
  else if (ignored || refused || !converted) remark(summary);
  if (report && codes) writeCodes(codes, report.localCodes.toCsv());
  return refused ? 1 : 0;
};
