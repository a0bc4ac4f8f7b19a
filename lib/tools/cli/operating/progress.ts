import { formatCount } from '../../text/terminal.ts';

const WIDTH = 30;
const REDRAW_MS = 100;

/** A bar on a terminal's last line, and nothing elsewhere. Without a total it only counts. */
export const createProgress = (totalBytes: number | undefined) => {
  const { stderr } = process;
  const startedAt = Date.now();
  let drawnAt = 0;

  const clear = () => {
    if (stderr.isTTY) stderr.write('\r\x1B[K');
  };

  const show = (messages: number, bytes: number) => {
    const now = Date.now();
    if (!stderr.isTTY || now - drawnAt < REDRAW_MS) return;
    drawnAt = now;
    const share = Math.min(1, bytes / (totalBytes || 1));
    const bar = `${'█'.repeat(Math.round(share * WIDTH)).padEnd(WIDTH, '░')} ${Math.floor(share * 100)}%  `;
    const rate = Math.round((messages * 1000) / Math.max(1, now - startedAt));
    clear();
    stderr.write(`${totalBytes ? bar : ''}${formatCount(messages, 'message')}, ${rate.toLocaleString('en-US')}/s`);
  };

  return { show, clear };
};
