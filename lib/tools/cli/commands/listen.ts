import { readFile } from 'node:fs/promises';
import { sendMessages } from '../../../api/client/send.ts';
import { UsageError } from '../../../core/errors.ts';
import { type ListenerTls, startListener } from '../../../pipeline/listener/listener.ts';
import { formatCount, printJson, remark } from '../../text/terminal.ts';
import type { ExitCode, Values } from '../command.ts';
import { connectToChange } from '../operating/confirm.ts';
import { PIPELINE_OPTIONS, parseWholeNumber } from '../operating/options.ts';

export const description = `\
Receives HL7 v2 over MLLP for a running pipeline, and acknowledges each message once Kafka has it. Ctrl-C stops it after
the messages in hand.`;

export const OPTIONS = {
  port: { value: 'NUMBER', default: '2575', help: 'The port to listen on' },
  host: { value: 'ADDRESS', default: '127.0.0.1', help: 'Give 0.0.0.0 to let other machines in' },
  cert: { value: 'FILE', help: 'Use TLS with this PEM certificate' },
  key: { value: 'FILE', help: "The certificate's PEM private key" },
  'client-ca': { value: 'FILE', help: 'Admit only senders with a certificate that this authority signed' },
  'single-ack': { help: 'Answer each message exactly once, whatever its MSH-15 and MSH-16 ask for' },
  ...PIPELINE_OPTIONS,
} as const;

const readPem = (file: string): Promise<string> =>
  readFile(file, 'utf8').catch((error) => Promise.reject(new UsageError(`cannot read ${file} (${error.code})`)));

const readTls = async (cert?: string, key?: string, clientCa?: string): Promise<ListenerTls | undefined> => {
  if ((cert ?? key ?? clientCa) === undefined) return undefined;
  if (!cert || !key) throw new UsageError('TLS needs both --cert and --key');
  return {
    certificate: await readPem(cert),
    privateKey: await readPem(key),
    clientCa: clientCa === undefined ? undefined : await readPem(clientCa),
  };
};

export const run = async (values: Values<typeof OPTIONS>): Promise<ExitCode> => {
  const { host } = values;
  const port = parseWholeNumber('port', values.port, 0, 65_535);
  const tls = await readTls(values.cert, values.key, values['client-ca']);
  const pipeline = await connectToChange(values);
  const totals = { stored: 0, refused: 0, unavailable: 0 };

  const listener = await startListener({
    host,
    ports: [{ name: 'mllp', port, tls, singleAck: values['single-ack'] }],
    store: (messages) =>
      sendMessages(
        pipeline,
        messages.map((bytes) => ({ bytes })),
        (_, refusal) => {
          if (refusal) throw new UsageError(refusal);
        },
      ),
    onVerdict(_, verdict) {
      totals[verdict.kind]++;
      if (verdict.kind === 'refused') remark(`Refused a message: ${verdict.cause}`);
    },
    onTrouble: (_, cause) => remark(`wardwire: ${cause}`),
  }).catch((error) => Promise.reject(new UsageError(`cannot listen on ${host}:${port}: ${error.message}`)));
  remark(`Listening on ${host}:${listener.ports[0]}${tls ? ' with TLS' : ''}, for ${pipeline.name}`);

  // These stay, since a terminal and our launcher each pass on the same Ctrl-C.
  await new Promise((stop) => process.on('SIGINT', stop).on('SIGTERM', stop));
  await listener.stop();
  const turnedAway = totals.refused + totals.unavailable;
  if (values.json) printJson(totals);
  else console.log(`Stored ${formatCount(totals.stored, 'message')}, and turned away ${turnedAway}.`);
  return turnedAway ? 1 : 0;
};
