import { promisify } from 'node:util';
import zlib from 'node:zlib';
import kafkajs from 'kafkajs';
// @ts-expect-error: an inner module, which is why package.json pins the exact version.
import RequestQueue from 'kafkajs/src/network/requestQueue/index.js';

// In kafkajs 2.2.4 an idle connection sets a timer about a thousand times a second, with a negative delay that Node 24
// warns of. See https://github.com/tulios/kafkajs/issues/1704 and https://github.com/tulios/kafkajs/issues/1751.
const scheduleCheck = RequestQueue.prototype.scheduleCheckPendingRequests;
RequestQueue.prototype.scheduleCheckPendingRequests = function (this: { pending: unknown[] }) {
  if (this.pending.length) scheduleCheck.call(this);
};

type Options = { readonly level?: number; readonly chunkSize?: number };
type Transform<Result> = (bytes: Buffer, options?: Options) => Result;
// This holds a whole request's output, so zlib needs only one trip to the thread pool.
const chunkSize = 256 * 1024;
// kafkajs compresses one partition at a time. For a small batch, a trip to the thread pool costs more than the work.
const MAX_INLINE_BYTES = 64 * 1024;

const codec =
  (
    inline: Transform<Buffer>,
    compress: Transform<Promise<Buffer>>,
    decompress: Transform<Promise<Buffer>>,
    options: Options,
  ) =>
  () => ({
    compress: ({ buffer }: { buffer: Buffer }) =>
      buffer.length <= MAX_INLINE_BYTES ? inline(buffer, options) : compress(buffer, { chunkSize, ...options }),
    decompress: (bytes: Buffer) => decompress(bytes, { chunkSize }),
  });

const { CompressionCodecs, CompressionTypes } = kafkajs;
// The default level costs several times the CPU for a little less size.
CompressionCodecs[CompressionTypes.GZIP] = codec(zlib.gzipSync, promisify(zlib.gzip), promisify(zlib.unzip), {
  level: 1,
});
CompressionCodecs[CompressionTypes.ZSTD] = codec(
  zlib.zstdCompressSync,
  promisify(zlib.zstdCompress),
  promisify(zlib.zstdDecompress),
  {},
);

// kafkajs has no Snappy or LZ4. Wardwire never writes them, but outside producers do.
const readOnly = (name: 'snappy' | 'lz4') => () => ({
  decompress: async (bytes: Buffer) => (await import('./foreign-codecs.ts')).decompress[name](bytes),
});
CompressionCodecs[CompressionTypes.Snappy] = readOnly('snappy');
CompressionCodecs[CompressionTypes.LZ4] = readOnly('lz4');
