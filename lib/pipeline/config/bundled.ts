import type { WardwireConfig } from './define.ts';

// What a function imports for its configuration. The bundler puts the user's `wardwire.config.ts` in this file's place.
const config: WardwireConfig = {};
export default config;
