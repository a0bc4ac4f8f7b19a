import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { request as httpRequest } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { type HttpAnswer, type HttpRequest, jsonAnswer, serve } from '../http.ts';
import { offlineEnvironment } from '../offline.ts';
import { keyPermissions, readCall } from './calls.ts';
import { allows, type Permission, type Statement } from './policy.ts';

export interface Denial extends Pick<Permission, 'action' | 'resource'> {
  /** The function whose role lacks the permission. */
  readonly caller: string;
}

export interface Alert {
  readonly subject: string;
  readonly message: string;
}

interface Role {
  readonly caller: string;
  readonly statements: readonly Statement[];
}

/** What the stacks have made, as far as calls need to know. */
export interface Account {
  readonly bootstrap: string[];
  /** By name. */
  readonly secretArns: Map<string, string>;
  /** The KMS key of each table, bucket, topic and secret that has one, by ARN. */
  readonly keyArns: Map<string, string>;
}

export type Gateway = Awaited<ReturnType<typeof startGateway>>;

const refusal = (service: string, status: number, code: string, message: string): HttpAnswer => {
  const error = `<Error><Code>${code}</Code><Message>${message.replace(/[<&]/g, ' ')}</Message></Error>`;
  if (service === 's3') return { status, body: error };
  if (service === 'sns') return { status, body: `<ErrorResponse>${error}</ErrorResponse>` };
  return jsonAnswer(status, { __type: `${code}Exception`, message }, { 'x-amzn-errortype': `${code}Exception` });
};

const forward = async (endpoint: string, { method, url, headers, body }: HttpRequest): Promise<HttpAnswer> => {
  const { expect, host, connection, 'transfer-encoding': chunked, ...kept } = headers;
  const options = { method, path: url, agent: false, headers: { ...kept, 'content-length': body.length } };
  const [response] = await once(httpRequest(endpoint, options).end(body), 'response');
  const { connection: closing, ...answered } = response.headers;
  return { status: response.statusCode, headers: answered, body: await buffer(response) };
};

/** Each `AmazonMSK_` secret is a user from the moment that it is made, so associating changes nothing. */
const answerForMsk = ({ action }: Permission, { bootstrap, secretArns }: Account): HttpAnswer =>
  action === 'kafka:GetBootstrapBrokers'
    ? jsonAnswer(200, { bootstrapBrokerStringSaslScram: bootstrap.join() })
    : jsonAnswer(200, { secretArnList: [...secretArns.values()].filter((arn) => arn.includes(':AmazonMSK_')) });

/** The one AWS endpoint of a local pipeline. It holds each function to its role, and passes what is allowed to a stand-in. */
export const startGateway = async (
  motoEndpoint: string,
  onDenial: (denial: Denial) => void,
  tablesEndpoint = motoEndpoint,
) => {
  const account: Account = { bootstrap: [], secretArns: new Map(), keyArns: new Map() };
  const everything = [{ Effect: 'Allow', Action: '*', Resource: '*' }];
  const roles = new Map<string, Role>([
    [offlineEnvironment.AWS_ACCESS_KEY_ID, { caller: 'runner', statements: everything }],
  ]);
  const alerts: Alert[] = [];
  const outages = new Set<string>();

  const withKey = (need: Permission): Permission[] => {
    const resource = account.secretArns.get(need.resource) ?? need.resource;
    const keyArn = account.keyArns.get(resource) ?? account.keyArns.get(`${resource.split('/')[0]}`);
    return [{ ...need, resource }, ...(keyArn ? keyPermissions(need, keyArn) : [])];
  };

  const server = await serve(async (request) => {
    const { accessKeyId, service, needs } = readCall(request);
    const role = roles.get(accessKeyId);
    const [first] = needs;
    if (!role) return refusal(service, 403, 'UnrecognizedClient', 'The credentials are not from this pipeline');
    if (!first) return refusal(service, 400, 'UnknownOperation', `This call to ${service} has no local stand-in`);
    const deny = ({ action, resource }: Permission) => {
      onDenial({ caller: role.caller, action, resource });
      return refusal(service, 403, 'AccessDenied', `${role.caller} may not ${action} on ${resource}`);
    };
    const denied = needs.flatMap(withKey).find((need) => !allows(role.statements, need));
    if (denied) return deny(denied);
    if (role.caller !== 'runner' && (outages.has(service) || outages.has(first.resource)))
      return refusal(service, 503, 'ServiceUnavailable', 'Down');
    if (service === 'kafka') return answerForMsk(first, account);
    // A reload starts new pollers, so no trigger is there to be changed.
    if (service === 'lambda') return jsonAnswer(200, { EventSourceMappings: [] });

    const answer = await forward(service === 'dynamodb' ? tablesEndpoint : motoEndpoint, request);
    if (first.action === 'sns:Publish' && answer.status === 200) {
      const form = new URLSearchParams(`${request.body}`);
      alerts.push({ subject: form.get('Subject') ?? '', message: form.get('Message') ?? '' });
    }
    if (first.action === 's3:GetObject' && answer.status === 404) {
      // S3 admits that an object is missing only to those who may list it.
      const [bucket = '', ...key] = first.resource.split('/');
      const listing = { action: 's3:ListBucket', resource: bucket, context: { 's3:prefix': [key.join('/')] } };
      if (!allows(role.statements, listing)) return deny(listing);
    }
    return answer;
  });

  return {
    ...server,
    account,
    /** What was published to SNS. */
    alerts,
    /** Services, such as `dynamodb` or `s3`, and resources by ARN, that answer functions with 503 while they are in this set. */
    outages,
    /** An access key that can do what `statements` allow. */
    assumeRole: (caller: string, statements: readonly Statement[]) => {
      const accessKeyId = `ASIA${randomBytes(8).toString('hex').toUpperCase()}`;
      roles.set(accessKeyId, { caller, statements });
      return accessKeyId;
    },
  };
};
