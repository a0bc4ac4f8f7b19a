import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createApp } from '../../lib/infra/synthesize.ts';
import { addWardwire } from '../../lib/infra/wardwire.ts';
import { deploy } from '../../lib/tools/local/stacks/deploy.ts';

const scratch = mkdtempSync(join(tmpdir(), 'wardwire-infra-'));
afterAll(() => rmSync(scratch, { recursive: true }));

/** Stands for the file of a configuration whose functions are never run, so that they are bundled once. */
export const file = join(scratch, 'wardwire.config.ts');
writeFileSync(file, 'export default {};');

export const newDirectory = () => mkdtempSync(join(scratch, 'app-'));
export const newApp = (validate = false) => createApp({ outdir: newDirectory(), validate });

export const stacksOf = (app) =>
  app.synth().stacks.map(({ stackName, templateFullPath }) => ({
    stackName,
    file: templateFullPath,
    template: JSON.parse(readFileSync(templateFullPath, 'utf8')),
  }));

/** The data stack, then the pipeline stack. */
export const synth = (deployment = {}, config = {}) => {
  const app = newApp();
  addWardwire(app, { config, file, deployment });
  return stacksOf(app);
};

export const ofType = ({ template }, type) =>
  Object.entries(template.Resources).flatMap(([id, resource]) => (resource.Type === type ? { id, ...resource } : []));

const CLUSTER_ARN = 'arn:aws:kafka:us-east-1:111122223333:cluster/wardwire/id-1';
const providers = {
  'AWS::MSK::Cluster': () => ({ Ref: CLUSTER_ARN, Arn: CLUSTER_ARN }),
  'AWS::Lambda::Function': ({ properties }) => ({ Ref: properties.FunctionName }),
  'AWS::SecretsManager::Secret': ({ properties, defaultName }) => ({ Ref: properties.Name ?? defaultName }),
};

/** The resources' properties with every parameter, condition and reference worked out. Nothing is started. */
export const resolve = async (stacks, parameters = {}) => {
  const { resources, ofType } = await deploy(stacks, { Timezone: 'UTC', ...parameters }, providers);
  const all = (type) => ofType(type).map(({ properties }) => properties);
  const lambda = (name) => all('AWS::Lambda::Function').find(({ FunctionName }) => FunctionName.endsWith(`-${name}`));
  const policyOf = (name) =>
    all('AWS::IAM::Policy')
      .filter(({ Roles }) => lambda(name).Role === `${Roles[0]}-Arn`)
      .flatMap(({ PolicyDocument }) => PolicyDocument.Statement);
  return {
    resources,
    all,
    one: (type) => all(type)[0],
    lambda,
    setting: (name, variable) => lambda(name).Environment.Variables[`WARDWIRE_${variable}`],
    trigger: (name) =>
      all('AWS::Lambda::EventSourceMapping').find(({ FunctionName }) => FunctionName.endsWith(`-${name}`)),
    alarm: (name) => all('AWS::CloudWatch::Alarm').find(({ AlarmName }) => AlarmName.endsWith(`/${name}`)),
    policyOf,
    /** The resources on which a function's role is allowed an action. */
    granted: (name, action) =>
      policyOf(name).flatMap(({ Effect, Action, Resource }) =>
        Effect === 'Allow' && [Action].flat().includes(action) ? Resource : [],
      ),
  };
};
