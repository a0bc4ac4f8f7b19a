import kafkajs from 'kafkajs';
import '../../../lib/runtime/kafka/kafkajs-patches.ts';

test('Snappy is read with no frame too, as librdkafka writes it', async () => {
  // Twelve bytes: four as they are, then eight copied from four back.
  const block = Buffer.from([12, 0x0c, ...Buffer.from('MSH|'), 0x11, 4]);
  const { decompress } = kafkajs.CompressionCodecs[kafkajs.CompressionTypes.Snappy]();
  expect(`${await decompress(block)}`).toBe('MSH|MSH|MSH|');
});
