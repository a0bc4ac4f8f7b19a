import type { FunctionConfiguration } from '@aws-sdk/client-lambda';
import type { Subscription } from '@aws-sdk/client-sns';
import { variableOf } from '../../core/settings.ts';
import { checkCluster } from './cluster.ts';
import { answered, examine, type Finding, fault, ok, warning } from './finding.ts';
import type { Survey } from './survey.ts';
import { checkTrigger } from './triggers.ts';

const checkStack = ({ name, stack }: Survey['stacks'][number]): Finding => {
  const subject = `stack ${name}`;
  if (!stack)
    return fault(
      subject,
      'is not in this account and Region',
      'Check AWS_PROFILE, AWS_REGION and the name, or run cdk deploy --all',
    );
  const status = `${stack.StackStatus}`;
  const events = `Its first failed event names the cause: aws cloudformation describe-stack-events --stack-name ${name}`;
  if (status.endsWith('IN_PROGRESS'))
    return warning(subject, `is ${status}`, 'Wait. A new cluster takes about half an hour');
  if (status === 'UPDATE_ROLLBACK_COMPLETE')
    return warning(subject, 'runs the version before its last deployment, which failed', events);
  return /FAILED|ROLLBACK/.test(status) ? fault(subject, `is ${status}`, events) : ok(subject, `is ${status}`);
};

const isZone = (timeZone: string): boolean => {
  try {
    return Boolean(new Intl.DateTimeFormat('en', { timeZone }));
  } catch {
    return false;
  }
};

const checkFunction = ({
  FunctionName,
  State,
  StateReason,
  LastUpdateStatus,
  LastUpdateStatusReason,
  Environment,
}: FunctionConfiguration): Finding => {
  const subject = `function ${FunctionName}`;
  const timezone = Environment?.Variables?.[variableOf('timezone')];
  if (State === 'Failed' || LastUpdateStatus === 'Failed')
    return fault(subject, `${StateReason ?? LastUpdateStatusReason}`, 'Mend that, and deploy again');
  if (Environment?.Error)
    return fault(subject, 'has settings that you may not decrypt', "Get kms:Decrypt on the deployment's key");
  // A template can check only the form of a zone's name.
  if (timezone && !isZone(timezone))
    return fault(
      subject,
      `has the time zone ${timezone}, which does not exist`,
      'Deploy with an IANA zone as Timezone',
    );
  return ok(subject, `is ${State}`);
};

const checkAlerts = (subscriptions: Subscription[]): Finding => {
  if (subscriptions.some(({ SubscriptionArn }) => SubscriptionArn?.startsWith('arn:')))
    return ok('alerts', 'have a subscriber');
  return subscriptions.length
    ? warning(
        'alerts',
        'reach nobody, since the address has not confirmed',
        'Follow the link in the email from AWS Notifications',
      )
    : warning('alerts', 'reach nobody', 'Deploy with AlertEmail, or subscribe to the alert topic');
};

const topicsInUse = ({ functions, triggers }: Survey): string[] => [
  ...new Set([
    ...answered(functions).flatMap(({ Environment }) =>
      Object.values<string>(JSON.parse(Environment?.Variables?.[variableOf('topics')] ?? '{}')),
    ),
    ...answered(triggers).flatMap(({ Topics = [] }) => Topics),
  ]),
];

/** The findings start with the lowest layer, so that the first fault is the likeliest cause of the rest. */
export const diagnose = (survey: Survey): Finding[] => [
  ...survey.stacks.map(checkStack),
  ...(survey.cluster ? checkCluster(survey.cluster, survey.secretArns, topicsInUse(survey)) : []),
  ...survey.functions.flatMap((answer) => examine('function', answer, checkFunction)),
  ...survey.triggers.flatMap((answer) => examine('trigger', answer, checkTrigger)),
  ...survey.alertSubscriptions.flatMap((answer) => examine('alerts', answer, checkAlerts)),
];
