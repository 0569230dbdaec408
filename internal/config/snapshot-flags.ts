import type { Flag } from "./flags.ts";

export const S3_FLAGS = {
  "etcd-s3": { help: "keep snapshots in S3 as well" },
  "etcd-s3-endpoint": { value: "host", help: "the S3 server, perhaps with a port (default: s3.amazonaws.com)" },
  "etcd-s3-endpoint-ca": { value: "file", help: "the CA that signed its certificate" },
  "etcd-s3-skip-ssl-verify": { help: "believe any certificate that it shows" },
  "etcd-s3-insecure": { help: "speak plain HTTP to it" },
  "etcd-s3-access-key": { value: "key", help: "the access key (default: $AWS_ACCESS_KEY_ID)" },
  "etcd-s3-secret-key": { value: "key", help: "the secret key (default: $AWS_SECRET_ACCESS_KEY)" },
  "etcd-s3-session-token": { value: "token", help: "the token of temporary keys (default: $AWS_SESSION_TOKEN)" },
  "etcd-s3-bucket": { value: "name", help: "the bucket, which must exist" },
  "etcd-s3-bucket-lookup-type": { value: "type", help: "where the bucket's name goes: dns, path or auto (default)" },
  "etcd-s3-region": { value: "name", help: "the bucket's region (default: us-east-1)" },
  "etcd-s3-folder": { value: "path", help: "the folder in the bucket" },
  "etcd-s3-proxy": { value: "url", help: "an HTTP proxy on the way to S3" },
  "etcd-s3-timeout": { value: "duration", help: "how long one request may take (default: 5m)" },
  "etcd-s3-retention": { value: "count", help: "how many snapshots S3 keeps (default: as many as the folder)" },
  "etcd-s3-config-secret": { value: "name", help: "a Secret in kube-system that holds these S3 settings" },
} satisfies Record<string, Flag>;

/** The flags of `proa server` for snapshots, which `proa etcd-snapshot` shares. They are k3s's, but for the last. */
export const SNAPSHOT_FLAGS = {
  "etcd-disable-snapshots": { help: "save no snapshots on a schedule" },
  "etcd-snapshot-schedule-cron": { value: "schedule", help: "when to save them (default: 0 */12 * * *)" },
  "etcd-snapshot-name": { value: "name", help: "how their names begin (default: etcd-snapshot)" },
  "etcd-snapshot-retention": { value: "count", help: "how many snapshots to keep, or 0 for all (default: 5)" },
  "etcd-snapshot-dir": { value: "folder", help: "where snapshots are kept (default: server/db/snapshots)" },
  "etcd-snapshot-compress": { help: "compress snapshots (default: true)" },
  ...S3_FLAGS,
  "cluster-reset-restore-path": { value: "snapshot", help: "with --cluster-reset: restore this snapshot, and exit" },
  "auto-restore": { help: "set a damaged database aside, and restore the newest sound snapshot" },
} satisfies Record<string, Flag>;

export type S3Flag = keyof typeof S3_FLAGS;
export type SnapshotFlag = keyof typeof SNAPSHOT_FLAGS;
