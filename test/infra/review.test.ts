import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Validations } from 'aws-cdk-lib';
import { Bucket } from 'aws-cdk-lib/aws-s3';
import { AwsSolutionsChecks, HIPAASecurityChecks } from 'cdk-nag';
import { addWardwire } from '../../lib/infra/wardwire.ts';
import { pythonEnvironment } from '../../lib/tools/local/tools.ts';
import { CONFIGS } from './shapes.ts';
import { file as configFile, newApp, newDirectory, stacksOf } from './support.ts';

const reviewedApp = () => {
  const app = newApp(true);
  app.node.setContext('@aws-cdk/core:failSynthOnValidationErrors', false);
  Validations.of(app).addPlugins(new AwsSolutionsChecks(app), new HIPAASecurityChecks(app));
  return app;
};

const findings = (app) =>
  JSON.parse(readFileSync(join(app.outdir, 'validation-report.json'), 'utf8')).pluginReports.flatMap(({ violations }) =>
    violations.flatMap(({ ruleName, description, violatingConstructs }) =>
      violatingConstructs.map(({ constructPath }) => `${ruleName} at ${constructPath}: ${description}`),
    ),
  );

const lint = async (files) => {
  const bin = await pythonEnvironment('cfn-lint', ['cfn-lint==1.51.0']);
  // W3005: the CDK repeats in DependsOn what a reference implies.
  // W6001: a sender's settings are one output, which gathers values of both stacks.
  const { stdout } = spawnSync(
    join(bin, 'cfn-lint'),
    ['--format', 'json', '--ignore-checks', 'W3005', 'W6001', '--template', ...files],
    { encoding: 'utf8' },
  );
  return JSON.parse(stdout).map(
    ({ Rule, Message, Location }) => `${Rule.Id} at ${Location.Path?.join('/')}: ${Message}`,
  );
};

const templates = [];

test.each(Object.entries(CONFIGS))(
  "%s passes the CDK's validation, and the AWS Solutions and HIPAA packs",
  (_, config) => {
    const app = reviewedApp();
    addWardwire(app, { config, file: configFile });
    templates.push(...stacksOf(app).map(({ file }) => file));
    expect(findings(app)).toEqual([]);
  },
);

test('every shape passes cfn-lint', async () => {
  expect(templates).toHaveLength(2 * Object.keys(CONFIGS).length);
  expect([...new Set(await lint(templates))]).toEqual([]);
});

test('both packs and cfn-lint do find a careless resource', async () => {
  const app = reviewedApp();
  new Bucket(addWardwire(app).data, 'Careless');
  app.synth();
  expect(findings(app).join()).toMatch(/AwsSolutions-S10.*HIPAA.Security-S3BucketVersioningEnabled/s);

  const file = join(newDirectory(), 'careless.json');
  writeFileSync(file, JSON.stringify({ Resources: { Topic: { Type: 'AWS::MSK::Topic', Properties: {} } } }));
  expect((await lint([file])).join()).toContain("'TopicName' is a required property");
});
