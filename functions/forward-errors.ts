import { PublishCommand, SNSClient } from '@aws-sdk/client-sns';
import { readSettings } from '../lib/core/settings.ts';
import { openArchive } from '../lib/pipeline/errors/archive.ts';
import { createForwardErrorsStage } from '../lib/pipeline/errors/stage.ts';
import { clientOptions } from '../lib/runtime/aws/client-options.ts';
import { sharedBucket } from '../lib/runtime/kafka/resources.ts';
import { stageHandler } from '../lib/runtime/runner/handler.ts';

const { environment, alertTopicArn } = readSettings(['environment', 'alertTopicArn']);
const bucket = sharedBucket();
const sns = new SNSClient(clientOptions);

export const handler = stageHandler(
  createForwardErrorsStage({
    environment,
    bucket,
    archive: openArchive(bucket),
    alert: (Subject, Message, abortSignal) =>
      sns.send(new PublishCommand({ TopicArn: alertTopicArn, Subject, Message }), { abortSignal }),
  }),
  { neverProduces: true },
);
