// The main program of a function's process. An invocation is one line on descriptor 4: the context, a tab and the
// event, both JSON. The answer is one line too.
import { readFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { pathToFileURL } from 'node:url';
import { onMessage, type Report } from './channel.ts';

const [file = '', exported = ''] = process.argv.slice(2);
const channel = new Socket({ fd: 4 });
const handler = (await import(pathToFileURL(file).href))[exported];

// `resourceUsage().maxRSS` would count the process that started this one.
const peakBytes = (): number =>
  process.platform === 'linux'
    ? 1024 * Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'latin1'))?.[1])
    : process.memoryUsage.rss();

const invoke = async ({ deadline, ...context }: { deadline: number }, event: unknown) => {
  try {
    return { result: await handler(event, { ...context, getRemainingTimeInMillis: () => deadline - Date.now() }) };
  } catch (thrown) {
    const { name = 'Error', message = '', stack } = Object(thrown);
    // As Lambda does, so that a leak through an error shows in the log.
    console.error(`Invoke Error ${JSON.stringify({ errorType: name, errorMessage: message, stack })}`);
    return { error: `${name}: ${message}` };
  }
};

onMessage(channel, async (message) => {
  const eventStart = message.indexOf('\t');
  const outcome = await invoke(JSON.parse(message.slice(0, eventStart)), JSON.parse(message.slice(eventStart)));
  const { user, system } = process.cpuUsage();
  const report: Report = { ...outcome, peakBytes: peakBytes(), cpuMs: (user + system) / 1000 };
  channel.write(`${JSON.stringify(report)}\n`);
});
