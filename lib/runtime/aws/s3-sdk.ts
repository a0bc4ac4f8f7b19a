// `bucket.ts` loads this file on demand. If it loaded the SDK itself that way, the bundler would keep the whole package.
export {
  DeleteObjectCommand,
  GetObjectCommand,
  PutObjectCommand,
  paginateListObjectsV2,
  S3Client,
} from '@aws-sdk/client-s3';
