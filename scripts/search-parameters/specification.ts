import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Bundle, FhirResource } from 'fhir/r4.d.ts';
import { cacheDirectory } from '../../lib/core/paths.ts';

/** HL7's own package. At 188 MB it is fetched when needed, and is no dependency. */
export const PACKAGE = 'hl7.fhir.r4.examples@4.0.1';

const fetchPackage = (): string => {
  const folder = join(cacheDirectory, PACKAGE);
  if (!existsSync(join(folder, 'package'))) {
    mkdirSync(folder, { recursive: true });
    const archive = execFileSync('npm', ['pack', '--silent', PACKAGE], { cwd: folder, encoding: 'utf8' }).trim();
    execFileSync('tar', ['xzf', archive], { cwd: folder });
  }
  return join(folder, 'package');
};

const folder = fetchPackage();

export const readBundleFile = (name: string) => JSON.parse(readFileSync(join(folder, `Bundle-${name}.json`), 'utf8'));

export const readBundle = <Type extends FhirResource['resourceType']>(name: string, type: Type) => {
  const bundle: Bundle<FhirResource> = readBundleFile(name);
  return (bundle.entry ?? [])
    .map(({ resource }) => resource)
    .filter((resource): resource is Extract<FhirResource, { resourceType: Type }> => resource?.resourceType === type);
};
