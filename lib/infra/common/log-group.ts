import { RemovalPolicy } from 'aws-cdk-lib';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import { LogGroup } from 'aws-cdk-lib/aws-logs';
import type { Construct } from 'constructs';

/** Outlives its stack, but not a failed first deployment, whose leftovers would block the second. */
export const RETAIN = RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE;

export interface LogSettings {
  readonly key: IKey;
  readonly retentionDays: number;
}

export const logGroup = (scope: Construct, id: string, { key, retentionDays }: LogSettings, name?: string): LogGroup =>
  new LogGroup(scope, id, { logGroupName: name, encryptionKey: key, retention: retentionDays, removalPolicy: RETAIN });
