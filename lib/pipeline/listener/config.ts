import { z } from 'zod';
import { addressRange, secretArn, shortName } from '../topology/deployment-schema.ts';

const feed = z
  .strictObject({
    port: z.int().min(1024).max(65_535),
    /** The address ranges that may connect. */
    from: z
      .array(addressRange.refine((range) => !range.endsWith('/0'), 'name a narrower range'))
      .min(1, 'name the ranges that this feed sends from'),
    /** Holds `certificate`, `privateKey` and, to require a certificate of the sender, `clientCa`. */
    tlsSecretArn: secretArn.optional(),
    /** For a sender that has no TLS, and reaches the VPC through an encrypted tunnel. */
    plaintext: z.literal(true).optional(),
    /** For a sender that reads one answer to each message, whatever its MSH-15 and MSH-16 ask for. */
    singleAck: z.boolean().optional(),
  })
  .refine(({ tlsSecretArn, plaintext }) => !tlsSecretArn !== !plaintext, 'set either tlsSecretArn or plaintext: true');

export const listenerSchema = z.strictObject({
  feeds: z
    .record(shortName, feed)
    .refine((feeds) => Object.keys(feeds).length > 0, 'name at least one feed')
    // ECS's own limit for a service.
    .refine((feeds) => Object.keys(feeds).length <= 5, 'use at most five feeds')
    .refine((feeds) => {
      const ports = Object.values(feeds).map(({ port }) => port);
      return new Set(ports).size === ports.length;
    }, 'give each feed a port of its own'),
  /** Tasks, which Fargate spreads over the zones. */
  tasks: z.int().min(2).max(20).default(2),
});

export type ListenerConfig = z.input<typeof listenerSchema>;
