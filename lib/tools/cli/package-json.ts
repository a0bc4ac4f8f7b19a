// The package.json of a user's project, which `npm install` has usually made before `init` runs.
import { existsSync, globSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { UsageError } from '../../core/errors.ts';
import { isObject } from '../../fhir/json.ts';

// Through the launcher, since an older Node would find no TypeScript test, and pass.
const TEST_SCRIPT = 'node node_modules/wardwire/bin/launch.js --test';
const NPM_PLACEHOLDER = 'echo "Error: no test specified" && exit 1';

interface Manifest {
  readonly type?: string;
  readonly scripts?: { readonly test?: string };
}

const parseManifest = (text: string, file: string): Manifest => {
  try {
    const manifest: unknown = JSON.parse(text.trim());
    if (isObject(manifest)) return manifest;
  } catch {}
  throw new UsageError(`${file} is not a JSON object: mend it, and run this again`);
};

/** `"type": "module"` changes how Node reads each .js and .ts file, which could break code that is already there. */
const hasCodeOfItsOwn = (directory: string): boolean => {
  const exclude = (path: string) => ['node_modules', 'cdk.out'].includes(basename(path));
  return globSync('**/*.{js,ts}', { cwd: directory, exclude }).some((file) => file !== 'wardwire.config.ts');
};

/** Adds `"type": "module"` and a test script where they are missing. It changes no value that the user has set. */
export const completePackageJson = (directory: string): 'Wrote' | 'Added to' | 'Kept' => {
  const file = join(directory, 'package.json');
  const isThere = existsSync(file);
  const text = isThere ? readFileSync(file, 'utf8') : '{ "private": true }';
  const manifest = parseManifest(text, file);
  const needsType = manifest.type === undefined && !hasCodeOfItsOwn(directory);
  const needsTest = (manifest.scripts?.test ?? NPM_PLACEHOLDER) === NPM_PLACEHOLDER;
  if (!needsType && !needsTest) return 'Kept';
  const completed = {
    ...manifest,
    ...(needsType && { type: 'module' }),
    ...(needsTest && { scripts: { ...manifest.scripts, test: TEST_SCRIPT } }),
  };
  writeFileSync(file, `${JSON.stringify(completed, null, text.match(/^[ \t]+(?=")/m)?.[0] ?? 2)}\n`);
  return isThere ? 'Added to' : 'Wrote';
};
