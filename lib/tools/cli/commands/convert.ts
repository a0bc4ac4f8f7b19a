import { type Conversion, createConverter } from '../../../convert/converter.ts';
import { describeSafely } from '../../../core/errors.ts';
import { loadConfig } from '../../../pipeline/config/load.ts';
import { printable, remark } from '../../text/terminal.ts';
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
  report: { help: 'End with counts, on stderr, of types, refusals, warnings and the fields that were not mapped' },
  quiet: { help: "Leave out each message's warnings" },
} as const;

export const run = async (values: Values<typeof OPTIONS>, named: string[]): Promise<ExitCode> => {
  const files = named.length ? named : ['-'];
  const { config } = await loadConfig(values.config);
  const converter = createConverter({
    config,
    timezone: values.timezone,
    charset: values.charset,
    report: values.report,
  });
  await Promise.all(files.map(sizeOf));

  const report = new ConversionReport();
  const refuse = (where: string, reason: string): undefined => {
    report.addRefusal(reason);
    remark(`wardwire: ${where}: ${reason}`);
  };
  const convert = (bytes: Buffer, where: string): Conversion | undefined => {
    try {
      return converter.convert(bytes);
    } catch (error) {
      return refuse(where, describeSafely(error));
    }
  };
  for await (const { bytes, where } of messagesIn(files, refuse)) {
    const conversion = convert(bytes, where);
    if (conversion) report.add(conversion);
    if (conversion?.status !== 'converted') continue;
    // The report counts warnings, which is of more use than a list over a large input.
    if (!values.quiet && !values.report)
      for (const { position, message } of conversion.warnings) remark(`warning: ${where}: ${position}: ${message}`);
    await writeOut(`${printable(conversion.json)}\n`);
  }

  const { converted, ignored, refused } = report.totals;
  if (values.report) console.error(`${report}`);
  else if (ignored || refused || !converted) remark(report.summary);
  return refused ? 1 : 0;
};
