import type { EventSourceMappingConfiguration } from '@aws-sdk/client-lambda';
import { type Finding, fault, ok, warning } from './finding.ts';

// Lambda's wording of a poller's problems. The first pattern that fits counts.
const FIXES: readonly (readonly [RegExp, string])[] = [
  [/function call failed/i, 'The function throws, so its batch repeats and nothing is lost. Its log names the cause'],
  [
    /failed to authorize|not authorized to access|authorization/i,
    'The Kafka user lacks an ACL: Read on the topic and the group, and DescribeConfigs on the cluster. See "Restoring ACLs" in docs/runbook.md',
  ],
  [
    /\bSTS\b|NAT Gateway|VPC endpoint/i,
    "The poller cannot reach AWS's services. Give the brokers' subnets a route to a NAT gateway, and their security group egress on 443",
  ],
  [
    /server failed to authenticate|SASL|authenticat/i,
    'The brokers refuse the credentials. Check that the secret is associated, and wait ten minutes after any change to it',
  ],
  [
    /certificate|private key/i,
    'Check that the secrets hold PEM certificates and a PKCS #8 key, and that cluster.caSecretArn names the root of the brokers',
  ],
  [
    /secret|kms|decrypt/i,
    "The function's role cannot read the secret. Check that the secret exists, that its key is enabled, and cluster.secretsKeyArn",
  ],
  [/topic.*(not exist|not found|unknown)|unknown.*topic/i, 'Create the topic, or correct its name'],
  [
    /connect|timeout|timed out|metadata/i,
    'The poller cannot reach the brokers. Their security group must admit itself on their port (9096 on MSK)',
  ],
];
const LAST_RESORT = 'Look for this message in "Troubleshooting Kafka event source mapping errors" in the Lambda guide';

export const checkTrigger = (trigger: EventSourceMappingConfiguration): Finding => {
  const {
    FunctionArn,
    Topics,
    State,
    StateTransitionReason,
    LastProcessingResult: result = 'No records processed',
  } = trigger;
  const subject = `trigger ${FunctionArn?.split(':function:')[1]} on ${Topics?.[0]}`;
  if (State === 'Disabled')
    return fault(
      subject,
      `is switched off (${StateTransitionReason}), so records wait until their retention ends`,
      "Deploy with the stage's Enabled parameter true. If that is so already, run: aws lambda update-event-source-mapping --enabled --uuid " +
        trigger.UUID,
    );
  if (!/^(OK|No records processed)$/i.test(result))
    return fault(subject, result, FIXES.find(([pattern]) => pattern.test(result))?.[1] ?? LAST_RESORT);
  if (State !== 'Enabled')
    return warning(subject, `is ${State?.toLowerCase()}`, 'Wait: polling can take some minutes to start');
  return ok(subject, result === 'OK' ? 'is reading' : 'has had no records yet');
};
