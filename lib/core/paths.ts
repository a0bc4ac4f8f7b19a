import { homedir } from 'node:os';
import { extname, join } from 'node:path';

const extension = extname(import.meta.filename);

/** Where `package.json` and files that are not compiled lie. Not for code that a function bundles. */
export const packageRoot = join(import.meta.dirname, extension === '.ts' ? '../..' : '../../..');

/** A module of ours, such as `functions/match`: the source in a clone, the compiled file in the package. */
export const modulePath = (name: string): string => join(import.meta.dirname, '../..', `${name}${extension}`);

/** What users import, pointed at this copy, so that their code and ours share one set of classes. */
export const publicModules: Readonly<Record<string, string>> = {
  wardwire: modulePath('lib/index'),
  'wardwire/sender': modulePath('lib/sender'),
  'wardwire/testing': modulePath('lib/testing'),
  'wardwire/cdk': modulePath('lib/infra/index'),
};

/** Where downloaded tools are kept between runs. */
export const cacheDirectory = process.env.WARDWIRE_CACHE ?? join(homedir(), '.cache', 'wardwire');
