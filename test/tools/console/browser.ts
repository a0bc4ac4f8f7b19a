import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { installOnce, runTool } from '../../../lib/tools/local/install.ts';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];
const MAC_CHROME = '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome';
const PACKAGES = ['chromium', 'fonts-dejavu-core'];
const QUIET = ['--disable-background-networking', '--disable-component-update', '--disable-sync', '--disable-quic'];
const ADVICE =
  "The console's tests need Chromium or Chrome. Put one on the PATH, name it in WARDWIRE_CHROMIUM, " +
  'or run `npx playwright-core install chromium`.';

const findInstalled = () => {
  const onPath = NAMES.flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)));
  return process.env.WARDWIRE_CHROMIUM ?? [...onPath, MAC_CHROME, chromium.executablePath()].find(existsSync);
};

/** Unpacks Debian's build, and the libraries that this machine lacks. It needs no root and changes no system file. */
const unpackFromApt = async (root) => {
  const apt = join(root, 'apt');
  for (const folder of ['lists/partial', 'archives/partial']) mkdirSync(join(apt, folder), { recursive: true });
  const settings = [`Dir::State::Lists=${apt}/lists`, `Dir::Cache=${apt}`, 'Debug::NoLocking=1'];
  const aptGet = (...args) => runTool('apt-get', [...settings.flatMap((setting) => ['-o', setting]), ...args]);
  await aptGet('update');
  await aptGet('install', '--download-only', '--yes', '--no-install-recommends', ...PACKAGES);
  for (const name of readdirSync(join(apt, 'archives')).filter((each) => each.endsWith('.deb')))
    await runTool('dpkg-deb', ['--extract', join(apt, 'archives', name), root]);
  rmSync(apt, { recursive: true });
  if (!existsSync(join(root, 'usr/lib/chromium/chromium'))) throw new Error('apt has no build of Chromium here');
  const folders = `<dir>/usr/share/fonts</dir><dir>${root}/usr/share/fonts</dir><cachedir>${root}/cache</cachedir>`;
  writeFileSync(join(root, 'fonts.conf'), `<fontconfig>${folders}</fontconfig>`);
};

const findBrowser = async () => {
  const installed = findInstalled();
  if (installed) return { executablePath: installed };
  const root = await installOnce('chromium', PACKAGES, unpackFromApt).catch((cause) => {
    throw new Error(ADVICE, { cause });
  });
  const machine = `${process.arch === 'arm64' ? 'aarch64' : 'x86_64'}-linux-gnu`;
  const libraries = [`lib/${machine}`, `usr/lib/${machine}`, `usr/lib/${machine}/pulseaudio`];
  return {
    executablePath: join(root, 'usr/lib/chromium/chromium'),
    env: {
      ...process.env,
      LD_LIBRARY_PATH: libraries.map((folder) => join(root, folder)).join(delimiter),
      FONTCONFIG_FILE: join(root, 'fonts.conf'),
    },
  };
};

/** A headless Chromium that reaches nothing but loopback. */
export const launchBrowser = async () =>
  chromium.launch({
    ...(await findBrowser()),
    // Chromium cannot sandbox itself as root.
    chromiumSandbox: process.getuid?.() !== 0,
    args: [...QUIET, '--disable-gpu', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
  });
