/** Keeps the AWS SDK and the CDK on this machine: by default they call outside hosts and the metadata address. */
export const offlineEnvironment = {
  AWS_ACCESS_KEY_ID: 'local',
  AWS_SECRET_ACCESS_KEY: 'local',
  AWS_REGION: 'us-east-1',
  AWS_EC2_METADATA_DISABLED: 'true',
  // A closed port, so that a client which was given no stand-in fails here.
  AWS_ENDPOINT_URL: 'http://127.0.0.1:9',
  CDK_DISABLE_CLI_TELEMETRY: 'true',
  CDK_DISABLE_VERSION_CHECK: 'true',
} as const;

export const LOCAL_ACCOUNT = '123456789012';

export const awsEnvironment = (endpoint: string) => ({
  ...offlineEnvironment,
  AWS_ENDPOINT_URL: endpoint,
  AWS_CONFIG_FILE: '/dev/null',
  AWS_SHARED_CREDENTIALS_FILE: '/dev/null',
});

/** Sends this process's AWS calls to `endpoint`, whatever profile, endpoints or keys its user has set up. */
export const redirectAws = (endpoint: string): void => {
  for (const name of Object.keys(process.env)) if (name.startsWith('AWS_')) delete process.env[name];
  Object.assign(process.env, awsEnvironment(endpoint));
};

export const localArn = (service: string, name: string): string =>
  `arn:aws:${service}:${offlineEnvironment.AWS_REGION}:${LOCAL_ACCOUNT}:${name}`;
