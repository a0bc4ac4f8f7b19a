import type { CustomParameters } from '../../search/definitions.ts';

// The configuration's search parameters. The bundler puts them in this file's place, already compiled, so that a function
// which matches loads neither the rest of the configuration nor R4's elements.
export const searchParameters: CustomParameters = {};
