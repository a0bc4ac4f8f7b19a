import type { Producer } from '../../runtime/kafka/producer.ts';

const TRUSTED_MS = { found: 60_000, missing: 1000 };
const MISSING = /^KAFKA_(UNKNOWN_TOPIC_OR_PARTITION|TOPIC_AUTHORIZATION_FAILED)$/;

/** Give it a producer of its own, since a refusal cuts the producer's connections. */
export const createTopicCheck = (producer: Pick<Producer, 'countPartitions'>) => {
  const answers = new Map<string, { exists: Promise<boolean>; until: number }>();
  const ask = (topic: string): Promise<boolean> =>
    producer
      .countPartitions(topic)
      .then(Boolean, (error) => (MISSING.test(error.code) ? false : Promise.reject(error)));

  return (topic: string): Promise<boolean> => {
    const known = answers.get(topic);
    if (known && Date.now() < known.until) return known.exists;
    const answer = { exists: ask(topic), until: Number.POSITIVE_INFINITY };
    answers.set(topic, answer);
    void answer.exists
      .catch(() => false)
      .then((exists) => {
        answer.until = Date.now() + TRUSTED_MS[exists ? 'found' : 'missing'];
      });
    return answer.exists;
  };
};
