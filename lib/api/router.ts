import { describeSafely } from '../core/errors.ts';
import type { logger } from '../core/telemetry.ts';
import { FHIR_ROUTES } from './fhir-routes.ts';
import {
  answer,
  bodyOf,
  compressToFit,
  type HttpAnswer,
  HttpError,
  type HttpEvent,
  parseInput,
  refusal,
} from './http.ts';
import type { Access, Context, HttpRoute, Operation, Services } from './operation.ts';
import { OPERATIONS } from './operations/index.ts';
import { sendBody } from './operations/send.ts';

/** The fraction of the function's time after which `isOutOfTime` turns true. */
const WORKING_SHARE = 0.5;
const MARGIN_MS = 1500;
const SUBSCRIPTION_PATH = /^\/fhir\/Subscription\/([\w.-]{1,255})(\/_history\/\d+)?$/;

const routeOf =
  (operation: Operation): HttpRoute =>
  async (event, context, _, access) => {
    const input = parseInput(operation.input, bodyOf(event));
    access.subject = operation.subject?.(input, undefined);
    const output = await operation.run(input, context);
    access.subject = operation.subject?.(input, output);
    return answer(200, output);
  };

const ROUTES = new Map<string, HttpRoute>([
  ...Object.entries(OPERATIONS).map(([name, operation]) => [`POST /${name}`, routeOf(operation)] as const),
  ...Object.entries(FHIR_ROUTES),
  [
    'POST /hl7v2',
    async (event, context, _, access) => {
      access.subject = await sendBody(context, bodyOf(event));
      return answer(202, access.subject);
    },
  ],
]);

/** The path is taken as the gateway authorized it, and never normalized: `/read/../change/x` names no route. */
const dispatch = async (event: HttpEvent, context: Context, access: Access): Promise<HttpAnswer> => {
  const [, id = '', version] = SUBSCRIPTION_PATH.exec(event.rawPath) ?? [];
  const path = id ? `/fhir/Subscription/{id}${version ? '/_history/{version}' : ''}` : event.rawPath;
  const name = `${event.requestContext.http.method} ${path}`;
  const route = ROUTES.get(name);
  if (!route) {
    const isPath = ROUTES.keys().some((each) => each.endsWith(` ${path}`));
    throw isPath
      ? new HttpError(405, 'This path does not take that method')
      : new HttpError(404, 'There is no such path');
  }
  Object.assign(access, { route: name, subject: id || undefined });
  return route(event, context, id, access);
};

export const createApi =
  (services: Services, log: Pick<typeof logger, 'info' | 'error'>) =>
  async (event: HttpEvent, lambda: { getRemainingTimeInMillis(): number }): Promise<HttpAnswer> => {
    const { requestId, authorizer } = event.requestContext;
    const caller = authorizer?.iam?.userArn;
    const startedAt = Date.now();
    const allowed = lambda.getRemainingTimeInMillis();
    const access: Access = {};
    const serve = async () => {
      if (!caller) throw new HttpError(403, 'The request names no IAM caller');
      const isOutOfTime = () => Date.now() - startedAt > allowed * WORKING_SHARE;
      const signal = AbortSignal.timeout(Math.max(0, Math.floor(allowed - MARGIN_MS)));
      return compressToFit(await dispatch(event, { ...services, caller, isOutOfTime, signal }, access), event);
    };
    const answered = await serve().catch((error) => {
      const refused = refusal(error);
      if (refused.statusCode >= 500) log.error(describeSafely(error), { requestId });
      return refused;
    });
    log.info('access', { requestId, caller, ...access, status: answered.statusCode, ms: Date.now() - startedAt });
    return answered;
  };
