import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CfnOutput, Duration } from 'aws-cdk-lib';
import { ComparisonOperator, TreatMissingData } from 'aws-cdk-lib/aws-cloudwatch';
import { Peer, Port, SecurityGroup } from 'aws-cdk-lib/aws-ec2';
import { Platform as ImagePlatform } from 'aws-cdk-lib/aws-ecr-assets';
import {
  Cluster,
  ContainerImage,
  ContainerInsights,
  CpuArchitecture,
  FargateService,
  FargateTaskDefinition,
  LogDrivers,
} from 'aws-cdk-lib/aws-ecs';
import { NetworkLoadBalancer } from 'aws-cdk-lib/aws-elasticloadbalancingv2';
import { Construct } from 'constructs';
import type { z } from 'zod';
import { modulePath } from '../../../core/paths.ts';
import { toEnvironment } from '../../../core/settings.ts';
import { listenerSchema } from '../../../pipeline/listener/config.ts';
import { describeIssues } from '../../../pipeline/topology/faults.ts';
import { acknowledge } from '../../common/acknowledge.ts';
import { logGroup } from '../../common/log-group.ts';
import { connect } from '../../common/security-groups.ts';
import { Grants } from '../grants.ts';
import { MINUTE, ownMetric } from '../monitoring/metrics.ts';
import type { Platform } from '../platform.ts';

type ListenerSettings = z.output<typeof listenerSchema>;

const NAME = 'listener';

// With no RUN step, a machine of any architecture can build it.
const DOCKERFILE = `FROM node:24-slim
COPY --chown=node *.mjs /app/
USER node
CMD ["node", "/app/index.mjs"]
`;

/** Synthesis only stages the folder. `cdk deploy` builds the image. */
const imageOf = ({ bundles }: Platform): ContainerImage => {
  const directory = bundles.directoryOf(modulePath(`functions/${NAME}`));
  writeFileSync(join(directory, 'Dockerfile'), DOCKERFILE);
  return ContainerImage.fromAsset(directory, { platform: ImagePlatform.LINUX_ARM64 });
};

/** The MLLP listener on Fargate, behind an internal load balancer with one port a feed. */
class Listener extends Construct {
  readonly service: FargateService;
  readonly loadBalancer: NetworkLoadBalancer;

  constructor(platform: Platform, settings: ListenerSettings) {
    super(platform.stack, NAME);
    const { vpc, clients } = platform.data.network;
    const vpcSubnets = { subnets: vpc.privateSubnets };
    const group = (id: string, description: string) =>
      new SecurityGroup(this, id, { vpc, description, allowAllOutbound: false });
    const front = group('Front', 'MLLP load balancer of Wardwire');
    const tasks = group('Tasks', 'MLLP listener of Wardwire');

    this.service = new FargateService(this, 'Service', {
      cluster: new Cluster(this, 'Cluster', { vpc, containerInsightsV2: ContainerInsights.ENABLED }),
      taskDefinition: this.#defineTask(platform, settings),
      desiredCount: settings.tasks,
      minHealthyPercent: 100,
      circuitBreaker: { rollback: true },
      vpcSubnets,
      // The group is imported as immutable, so that the CDK writes no rule into the other stack's group.
      securityGroups: [
        tasks,
        SecurityGroup.fromSecurityGroupId(this, 'Clients', clients.securityGroupId, { mutable: false }),
      ],
    });
    this.service.node.addDependency(platform.access.resource);

    this.loadBalancer = new NetworkLoadBalancer(this, 'LoadBalancer', {
      vpc,
      vpcSubnets,
      crossZoneEnabled: true,
      securityGroups: [front],
    });
    acknowledge(
      this.loadBalancer,
      ['AwsSolutions-ELB2', 'HIPAA.Security-ELBLoggingEnabled'],
      'A network load balancer logs only the TLS that it ends itself, and ours ends in the task.',
    );
    acknowledge(
      this.loadBalancer,
      ['HIPAA.Security-ELBDeletionProtectionEnabled'],
      'It holds no data, and goes with its stack.',
    );

    acknowledge(
      this.loadBalancer,
      ['HIPAA.Security-ELBv2ACMCertificateRequired'],
      'TLS ends in the task, which can check client certificates. A feed goes without only where it says plaintext.',
    );

    for (const [name, { port, from }] of Object.entries(settings.feeds)) {
      for (const range of from) front.addIngressRule(Peer.ipv4(range), Port.tcp(port), `The feed ${name}`);
      connect(this, `Port${port}`, { from: front, to: tasks, port });
      this.#addFeed(platform, name, port);
    }
    new CfnOutput(platform.stack, 'ListenerHost', { value: this.loadBalancer.loadBalancerDnsName });
  }

  #defineTask(platform: Platform, { feeds }: ListenerSettings): FargateTaskDefinition {
    const task = new FargateTaskDefinition(this, 'Task', {
      cpu: 1024,
      memoryLimitMiB: 2048,
      runtimePlatform: { cpuArchitecture: CpuArchitecture.ARM64 },
    });
    const user = platform.access.user(NAME);
    user.allowWrite(platform.topics.hl7v2);
    const ports = Object.entries(feeds).map(([name, { port, tlsSecretArn, singleAck }]) => ({
      name,
      port,
      tlsSecretArn,
      singleAck,
    }));
    const logs = logGroup(this, 'Logs', platform.data.logs);
    task.addContainer(NAME, {
      image: imageOf(platform),
      environment: toEnvironment({
        ...platform.settingsFor(NAME, user),
        listenerHost: '0.0.0.0',
        listenerPorts: JSON.stringify(ports),
      }),
      portMappings: ports.map(({ port }) => ({ containerPort: port })),
      logging: LogDrivers.awsLogs({ streamPrefix: NAME, logGroup: logs }),
      readonlyRootFilesystem: true,
      user: 'node',
      stopTimeout: Duration.seconds(30),
    });

    const grants = new Grants(platform, task.taskRole);
    grants.connect(user);
    grants.objects('bodies/', 'PutObject');
    for (const { tlsSecretArn } of ports) if (tlsSecretArn) grants.readSecret(tlsSecretArn);
    acknowledge(
      task,
      ['AwsSolutions-IAM5'],
      "Objects are granted by prefix, and the registry's token has no resource.",
    );
    acknowledge(task, ['HIPAA.Security-IAMNoInlinePolicy'], 'Each policy serves one role alone, and ends with it.');
    acknowledge(task, ['AwsSolutions-ECS2'], 'The variables hold names and addresses. Secrets are read at run time.');
    return task;
  }

  #addFeed(platform: Platform, name: string, port: number): void {
    const targets = this.loadBalancer.addListener(name, { port }).addTargets('Tasks', {
      port,
      targets: [this.service.loadBalancerTarget({ containerName: NAME, containerPort: port })],
      healthCheck: { interval: Duration.seconds(10), healthyThresholdCount: 2 },
      // The delay can be short: open connections survive it, and the task closes each after its current message.
      deregistrationDelay: Duration.seconds(10),
    });
    platform.alarms.add('listener-unhealthy', {
      subject: name,
      meaning: `Fewer than two listeners take the feed ${name}.`,
      metric: targets.metrics.healthyHostCount({ period: MINUTE, statistic: 'Minimum' }),
      comparisonOperator: ComparisonOperator.LESS_THAN_THRESHOLD,
      threshold: 2,
      evaluationPeriods: 3,
      treatMissingData: TreatMissingData.BREACHING,
    });
    platform.alarms.add('negative-acks', {
      subject: name,
      meaning: `The listener turned away messages of the feed ${name}.`,
      metric: ownMetric(platform, NAME, 'NegativeAcks', { dimensionsMap: { feed: name } }),
    });
  }
}

export const addListener = (platform: Platform): Listener | undefined => {
  if (!platform.config.listener) return undefined;
  const { data, error } = listenerSchema.safeParse(platform.config.listener);
  platform.faults.push(...describeIssues('listener', error?.issues ?? []));
  return data && new Listener(platform, data);
};
