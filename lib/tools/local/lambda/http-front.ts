import { randomUUID } from 'node:crypto';
import type { Endpoint } from '../../../api/client/dev-endpoint.ts';
import { type HttpRequest, jsonAnswer, serve } from '../http.ts';
import { offlineEnvironment } from '../offline.ts';
import { MAX_PAYLOAD_BYTES } from './backlog.ts';
import type { LocalFunction } from './function.ts';

interface ProxyResult {
  readonly statusCode: number;
  readonly headers?: Record<string, string>;
  readonly body?: string;
  readonly isBase64Encoded?: boolean;
}

/** API Gateway's payload, version 2.0. */
const toEvent = ({ method, url, headers, body }: HttpRequest): string => {
  const [rawPath, rawQueryString = ''] = url.split(/\?(.*)/);
  const authorizer = { iam: { userArn: 'local' } };
  const requestContext = { requestId: randomUUID(), http: { method, path: rawPath }, authorizer };
  const content = { body: body.toString('base64'), isBase64Encoded: true };
  return JSON.stringify({ version: '2.0', rawPath, rawQueryString, headers, requestContext, ...content });
};

/** Stands in for API Gateway. The access key is random, so only those who were told the endpoint can call it. */
export const startHttpFront = async (target: () => LocalFunction | undefined) => {
  const credentials = { accessKeyId: randomUUID(), secretAccessKey: randomUUID() };
  const server = await serve(async (request) => {
    if (!request.headers.authorization?.includes(`Credential=${credentials.accessKeyId}/`))
      return jsonAnswer(403, { message: 'Forbidden' });
    const event = toEvent(request);
    if (event.length > MAX_PAYLOAD_BYTES) return jsonAnswer(413, { message: 'Request Entity Too Large' });
    const invocation = await target()?.invoke(event);
    if (!invocation || invocation.error)
      return jsonAnswer(invocation ? 500 : 503, { message: 'Internal Server Error' });
    const { statusCode, headers, body = '', isBase64Encoded } = invocation.result as ProxyResult;
    if (Buffer.byteLength(JSON.stringify(body)) > MAX_PAYLOAD_BYTES)
      return jsonAnswer(413, { message: 'Response Too Large' });
    return { status: statusCode, headers, body: Buffer.from(body, isBase64Encoded ? 'base64' : 'utf8') };
  });
  const endpoint: Endpoint = { url: server.url, region: offlineEnvironment.AWS_REGION, credentials };
  return { endpoint, close: server.close };
};
