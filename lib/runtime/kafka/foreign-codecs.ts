// The two codecs that only outside producers use. This module is loaded when the first such batch is read.
import { lz4Decompress, snappyDecompress } from '@platformatic/wasm-utils/bundled';

// Kafka's Java client frames Snappy as snappy-java does: this mark, two version numbers, then each block after its
// length. librdkafka writes one bare block.
const FRAME_MARK = Buffer.from('\x82SNAPPY\0', 'latin1');
const FRAME_HEADER_BYTES = 16;

function* snappyBlocks(bytes: Buffer): Generator<Buffer> {
  if (!FRAME_MARK.equals(bytes.subarray(0, FRAME_MARK.length))) yield bytes;
  else
    for (let end = FRAME_HEADER_BYTES; end < bytes.length; ) {
      const start = end + 4;
      end = start + bytes.readUInt32BE(end);
      yield bytes.subarray(start, end);
    }
}

export const decompress = {
  snappy: (bytes: Buffer): Buffer => Buffer.concat(Array.from(snappyBlocks(bytes), (block) => snappyDecompress(block))),
  lz4: (bytes: Buffer): Buffer => lz4Decompress(bytes),
};
