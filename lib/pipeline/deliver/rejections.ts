import { DeleteCommand, PutCommand } from '@aws-sdk/lib-dynamodb';
import { finishAll } from '../../core/concurrency.ts';
import { isConditionFailure, queryAll, type Table } from '../../runtime/aws/table.ts';
import { MAX_PARKED_DAYS } from './attempt-history.ts';

const REJECTING = 'parked#rejecting';

/**
 * Tracks the subscribers that have accepted nothing, on any partition, since they last rejected a new notification.
 * They may be rejecting everything, which is an outage, so none of their notifications is blamed.
 */
export class Rejections {
  readonly #table: Table;
  readonly #signal: AbortSignal;
  /** These three are keyed by subscription id. */
  #storedAt = new Map<string, number>();
  readonly #rejectedAt = new Map<string, number>();
  readonly #takenAt = new Map<string, number>();

  constructor(table: Table, signal: AbortSignal) {
    this.#table = table;
    this.#signal = signal;
  }

  async read(): Promise<void> {
    const query = { pk: REJECTING, signal: this.#signal };
    const items = await queryAll<{ sk: string; rejectedAt: number }>(this.#table, query);
    this.#storedAt = new Map(items.map(({ sk, rejectedAt }) => [sk, rejectedAt]));
  }

  /** Call it only for a notification's first rejection, since a repeat says nothing new about the subscriber. */
  noteRejected(id: string): void {
    this.#rejectedAt.set(id, Date.now());
  }

  /** A success counts from when its request was sent, since that may have been before the subscriber went wrong. */
  noteTaken(id: string, sentAt: number): void {
    this.#takenAt.set(id, Math.max(sentAt, this.#takenAt.get(id) ?? 0));
  }

  takesOthers(id: string): boolean {
    const rejectedAt = Math.max(this.#storedAt.get(id) ?? 0, this.#rejectedAt.get(id) ?? 0);
    return !rejectedAt || (this.#takenAt.get(id) ?? 0) > rejectedAt;
  }

  async save(): Promise<void> {
    const ids = new Set([...this.#storedAt.keys(), ...this.#rejectedAt.keys()]);
    await finishAll([...ids].map((id) => (this.takesOthers(id) ? this.#remove(id) : this.#put(id))));
  }

  async #put(sk: string): Promise<void> {
    const rejectedAt = this.#rejectedAt.get(sk);
    if (!rejectedAt) return;
    const expiresAt = Math.ceil(rejectedAt / 1000) + MAX_PARKED_DAYS * 86_400;
    const Item = { pk: REJECTING, sk, format: 1, rejectedAt, expiresAt };
    await this.#table.client.send(new PutCommand({ TableName: this.#table.name, Item }), { abortSignal: this.#signal });
    this.#storedAt.set(sk, rejectedAt);
    if (this.#rejectedAt.get(sk) === rejectedAt) this.#rejectedAt.delete(sk);
  }

  async #remove(sk: string): Promise<void> {
    this.#rejectedAt.delete(sk);
    if (!this.#storedAt.has(sk)) return;
    const command = new DeleteCommand({
      TableName: this.#table.name,
      Key: { pk: REJECTING, sk },
      // Another partition may have met a newer rejection.
      ConditionExpression: 'rejectedAt < :takenAt',
      ExpressionAttributeValues: { ':takenAt': this.#takenAt.get(sk) },
    });
    await this.#table.client.send(command, { abortSignal: this.#signal }).catch((error) => {
      if (!isConditionFailure(error)) throw error;
    });
  }
}
