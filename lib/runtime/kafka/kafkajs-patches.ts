import { promisify } from 'node:util';
import zlib from 'node:zlib';
import kafkajs from 'kafkajs';
// @ts-expect-error: an inner module, which is why package.json pins the exact version.
import RequestQueue from 'kafkajs/src/network/requestQueue/index.js';

// As shipped, an idle connection re-arms a timer about a thousand times a second.
const scheduleCheck = RequestQueue.prototype.scheduleCheckPendingRequests;
RequestQueue.prototype.scheduleCheckPendingRequests = function (this: { pending: unknown[] }) {
  if (this.pending.length) scheduleCheck.call(this);
};

type Options = { readonly level?: number; readonly chunkSize?: number };
type Transform<Result> = (bytes: Buffer, options?: Options) => Result;
// Room for a whole request, so that the thread pool is visited once.
const chunkSize = 256 * 1024;
// kafkajs compresses partition after partition, and for a small one the visit costs more than the work.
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

const readOnly = (name: 'snappy' | 'lz4') => () => ({
  decompress: async (bytes: Buffer) => (await import('./foreign-codecs.ts')).decompress[name](bytes),
});
CompressionCodecs[CompressionTypes.Snappy] = readOnly('snappy');
CompressionCodecs[CompressionTypes.LZ4] = readOnly('lz4');
