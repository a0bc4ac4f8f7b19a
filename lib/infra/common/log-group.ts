import { RemovalPolicy } from 'aws-cdk-lib';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import { LogGroup } from 'aws-cdk-lib/aws-logs';
import type { Construct } from 'constructs';

/**
 * Keeps a resource when its stack is deleted, except after a failed first deployment, where it would block the next.
 */
export const RETAIN = RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE;

export interface LogSettings {
  readonly key: IKey;
  readonly retentionDays: number;
}

export const logGroup = (scope: Construct, id: string, { key, retentionDays }: LogSettings, name?: string): LogGroup =>
  new LogGroup(scope, id, { logGroupName: name, encryptionKey: key, retention: retentionDays, removalPolicy: RETAIN });
