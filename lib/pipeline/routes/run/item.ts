import type { Encoded, Target } from '../codecs/codec.ts';
import type { Awaitable } from '../definition.ts';

/** One value on its way through a route. */
export interface Item {
  /** Read it only where it is needed: a converted bundle is parsed at the first use. */
  readonly value: () => unknown;
  /** Set while the value is still one that was read, although a function may have changed its parts. */
  readonly input?: {
    /** In the format that it was read in. */
    readonly encode: (target: Target) => Awaitable<Encoded>;
    readonly isTombstone?: boolean;
    /** Set where it is the record's whole payload, which they describe. */
    readonly headers?: Readonly<Record<string, readonly Buffer[]>>;
  };
  /** Set while the value is still a bundle as the converter made it, which no function has had in hand. */
  readonly converted?: { readonly json: string; readonly key: string } | undefined;
  /** The patient's key of what it was made from. */
  readonly inheritedKey?: string | undefined;
  /** Unset where the runner's will do. */
  readonly eventId?: string | undefined;
}
