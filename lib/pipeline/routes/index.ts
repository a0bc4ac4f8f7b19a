export type { AvroSchema, AvroValue } from './avro-schema.ts';
export type { Placement, RouteContext } from './definition.ts';
export {
  type AvroOptions,
  avro,
  bytes,
  type Format,
  fhir,
  hl7v2,
  json,
  type ResourceMessage,
  resourceMessage,
  smileMessage,
  text,
} from './formats.ts';
export { from, type Route, type SenderRoute, sendTo } from './route.ts';
export type { RouteSettings, SenderSettings } from './settings.ts';
export { smileCdrKey } from './smile-cdr-key.ts';
