// Works out which IAM actions and resources a request to AWS needs.
import type { HttpRequest } from '../http.ts';
import { localArn } from '../offline.ts';
import type { Permission } from './policy.ts';

export interface Call {
  readonly accessKeyId: string;
  readonly service: string;
  /** Empty for a call that no stand-in serves. */
  readonly needs: readonly Permission[];
}

type Attributes = Readonly<Record<string, { readonly S?: string }>>;
interface TableInput {
  readonly TableName?: string;
  readonly Key?: Attributes;
  readonly Item?: Attributes;
  readonly KeyConditionExpression?: string;
  readonly ExpressionAttributeNames?: Readonly<Record<string, string>>;
  readonly ExpressionAttributeValues?: Attributes;
  readonly TransactItems?: readonly Readonly<Record<string, TableInput>>[];
  readonly RequestItems?: Readonly<Record<string, { Keys: Attributes[] } | Record<string, TableInput>[]>>;
}

const PARTITION_KEY = 'pk';

const leadingKeys = (input: TableInput): string[] => {
  const { Key, Item, KeyConditionExpression = '', ExpressionAttributeNames, ExpressionAttributeValues } = input;
  const queried = [...KeyConditionExpression.matchAll(/(#?\w+)\s*=\s*(:\w+)/g)]
    .filter(([, name = '']) => (ExpressionAttributeNames?.[name] ?? name) === PARTITION_KEY)
    .map(([, , value = '']) => ExpressionAttributeValues?.[value]);
  return [(Key ?? Item)?.[PARTITION_KEY], ...queried].flatMap((value) => value?.S ?? []);
};

const onTable = (operation: string, table: string | undefined, items: readonly TableInput[]): Permission => ({
  action: `dynamodb:${operation}`,
  resource: table?.startsWith('arn:') ? table : localArn('dynamodb', `table/${table ?? '*'}`),
  context: { 'dynamodb:leadingkeys': items.flatMap(leadingKeys) },
});

const dynamodb = (operation: string, input: TableInput): Permission[] => {
  if (input.TransactItems)
    return input.TransactItems.flatMap(Object.entries<TableInput>).map(([kind, item]) =>
      onTable(`${kind}Item`, item.TableName, [item]),
    );
  if (!input.RequestItems) return [onTable(operation, input.TableName, [input])];
  return Object.entries(input.RequestItems).map(([table, items]) =>
    onTable(operation, table, 'Keys' in items ? items.Keys.map((Key) => ({ Key })) : items.flatMap(Object.values)),
  );
};

const OBJECT_ACTIONS: Readonly<Record<string, string>> = {
  GET: 'GetObject',
  HEAD: 'GetObject',
  PUT: 'PutObject',
  POST: 'PutObject',
  DELETE: 'DeleteObject',
};

const s3 = ({ method, headers, body }: HttpRequest, { pathname, searchParams }: URL): Permission[] => {
  const [, bucket, ...key] = decodeURIComponent(pathname).split('/');
  const on = (action: string | undefined, path: string) => ({
    action: `s3:${action}`,
    resource: `arn:aws:s3:::${path}`,
  });
  if (searchParams.has('delete'))
    return [...`${body}`.matchAll(/<Key>(.*?)<\/Key>/g)].map(([, name]) => on('DeleteObject', `${bucket}/${name}`));
  if (!key.join('')) {
    const action = method === 'GET' || method === 'HEAD' ? 'ListBucket' : 'CreateBucket';
    return [{ ...on(action, `${bucket}`), context: { 's3:prefix': searchParams.getAll('prefix') } }];
  }
  const action = method === 'DELETE' && searchParams.has('uploadId') ? 'AbortMultipartUpload' : OBJECT_ACTIONS[method];
  const source = headers['x-amz-copy-source'];
  const copied = source ? [on('GetObject', decodeURIComponent(`${source}`).replace(/^\//, ''))] : [];
  return [on(action, `${bucket}/${key.join('/')}`), ...copied];
};

const MSK_ACTIONS: Readonly<Record<string, string>> = {
  'GET bootstrap-brokers': 'kafka:GetBootstrapBrokers',
  'GET scram-secrets': 'kafka:ListScramSecrets',
  'POST scram-secrets': 'kafka:BatchAssociateScramSecret',
  'PATCH scram-secrets': 'kafka:BatchDisassociateScramSecret',
};

const needsOf = (service: string, request: HttpRequest, url: URL): Permission[] => {
  const operation = `${request.headers['x-amz-target']}`.split('.')[1] ?? '';
  switch (service) {
    case 'dynamodb':
      return dynamodb(operation, JSON.parse(`${request.body}`));
    case 's3':
      return s3(request, url);
    case 'secretsmanager': {
      const { SecretId, Name } = JSON.parse(`${request.body}`);
      return [{ action: `secretsmanager:${operation}`, resource: SecretId ?? Name ?? '*' }];
    }
    case 'sns': {
      const form = new URLSearchParams(`${request.body}`);
      return [{ action: `sns:${form.get('Action')?.replace(/Batch$/, '')}`, resource: form.get('TopicArn') ?? '*' }];
    }
    case 'kafka': {
      const [, , , cluster = '', part = ''] = url.pathname.split('/');
      const action = MSK_ACTIONS[`${request.method} ${part}`];
      return action ? [{ action, resource: decodeURIComponent(cluster) }] : [];
    }
    case 'lambda':
      return request.method === 'GET' && /\/event-source-mappings\/?$/.test(url.pathname)
        ? [{ action: 'lambda:ListEventSourceMappings', resource: '*' }]
        : [];
    default:
      return [];
  }
};

export const readCall = (request: HttpRequest): Call => {
  const url = new URL(request.url, 'http://aws');
  const signed = /Credential=([^,]+)/.exec(request.headers.authorization ?? '')?.[1];
  const [accessKeyId = '', , , service = ''] = (signed ?? url.searchParams.get('X-Amz-Credential') ?? '').split('/');
  return { accessKeyId, service, needs: needsOf(service, request, url) };
};

const KEY_ACTIONS: readonly (readonly [RegExp, readonly string[]])[] = [
  [/^(dynamodb:|secretsmanager:GetSecretValue|s3:GetObject)/, ['kms:Decrypt']],
  [/^s3:PutObject/, ['kms:GenerateDataKey']],
  [/^(sns:Publish|secretsmanager:(PutSecretValue|CreateSecret))/, ['kms:GenerateDataKey', 'kms:Decrypt']],
];

/** What a service asks of KMS in its caller's name, where the resource is encrypted with `keyArn`. */
export const keyPermissions = ({ action }: Permission, keyArn: string): Permission[] => {
  const context = { 'kms:viaservice': [`${action.split(':')[0]}.${keyArn.split(':')[3]}.amazonaws.com`] };
  const [, actions = []] = KEY_ACTIONS.find(([pattern]) => pattern.test(action)) ?? [];
  return actions.map((keyAction) => ({ action: keyAction, resource: keyArn, context }));
};
