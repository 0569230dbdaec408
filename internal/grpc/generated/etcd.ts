// Written by `npm run generate`.
import type * as grpc from "../schema.ts";

export type AlarmRequestAlarmAction = "GET" | "ACTIVATE" | "DEACTIVATE";

export type AlarmType = "NONE" | "NOSPACE" | "CORRUPT";

export type CompareCompareResult = "EQUAL" | "GREATER" | "LESS" | "NOT_EQUAL";

export type CompareCompareTarget = "VERSION" | "CREATE" | "MOD" | "VALUE" | "LEASE";

export type DowngradeRequestDowngradeAction = "VALIDATE" | "ENABLE" | "CANCEL";

export type EventEventType = "PUT" | "DELETE";

export type RangeRequestSortOrder = "NONE" | "ASCEND" | "DESCEND";

export type RangeRequestSortTarget = "KEY" | "VERSION" | "CREATE" | "MOD" | "VALUE";

export type WatchCreateRequestFilterType = "NOPUT" | "NODELETE";

export interface AlarmMember {
  memberID: bigint;
  alarm: AlarmType;
}

export interface AlarmRequest {
  action: AlarmRequestAlarmAction;
  memberID: bigint;
  alarm: AlarmType;
}

export interface AlarmResponse {
  header?: ResponseHeader;
  alarms: AlarmMember[];
}

export interface CompactionRequest {
  revision: bigint;
  physical: boolean;
}

export interface CompactionResponse {
  header?: ResponseHeader;
}

export interface Compare {
  result: CompareCompareResult;
  target: CompareCompareTarget;
  key: Buffer;
  version?: bigint;
  createRevision?: bigint;
  modRevision?: bigint;
  value?: Buffer;
  lease?: bigint;
  rangeEnd: Buffer;
}

export interface DefragmentRequest {
}

export interface DefragmentResponse {
  header?: ResponseHeader;
}

export interface DeleteRangeRequest {
  key: Buffer;
  rangeEnd: Buffer;
  prevKv: boolean;
}

export interface DeleteRangeResponse {
  header?: ResponseHeader;
  deleted: bigint;
  prevKvs: KeyValue[];
}

export interface DowngradeInfo {
  enabled: boolean;
  targetVersion: string;
}

export interface DowngradeRequest {
  action: DowngradeRequestDowngradeAction;
  version: string;
}

export interface DowngradeResponse {
  header?: ResponseHeader;
  version: string;
}

export interface Event {
  type: EventEventType;
  kv?: KeyValue;
  prevKv?: KeyValue;
}

export interface HashKVRequest {
  revision: bigint;
}

export interface HashKVResponse {
  header?: ResponseHeader;
  hash: number;
  compactRevision: bigint;
  hashRevision: bigint;
}

export interface HashRequest {
}

export interface HashResponse {
  header?: ResponseHeader;
  hash: number;
}

export interface KeyValue {
  key: Buffer;
  createRevision: bigint;
  modRevision: bigint;
  version: bigint;
  value: Buffer;
  lease: bigint;
}

export interface LeaseGrantRequest {
  ttl: bigint;
  id: bigint;
}

export interface LeaseGrantResponse {
  header?: ResponseHeader;
  id: bigint;
  ttl: bigint;
  error: string;
}

export interface LeaseKeepAliveRequest {
  id: bigint;
}

export interface LeaseKeepAliveResponse {
  header?: ResponseHeader;
  id: bigint;
  ttl: bigint;
}

export interface LeaseLeasesRequest {
}

export interface LeaseLeasesResponse {
  header?: ResponseHeader;
  leases: LeaseStatus[];
}

export interface LeaseRevokeRequest {
  id: bigint;
}

export interface LeaseRevokeResponse {
  header?: ResponseHeader;
}

export interface LeaseStatus {
  id: bigint;
}

export interface LeaseTimeToLiveRequest {
  id: bigint;
  keys: boolean;
}

export interface LeaseTimeToLiveResponse {
  header?: ResponseHeader;
  id: bigint;
  ttl: bigint;
  grantedTTL: bigint;
  keys: Buffer[];
}

export interface Member {
  id: bigint;
  name: string;
  peerURLs: string[];
  clientURLs: string[];
  isLearner: boolean;
}

export interface MemberAddRequest {
  peerURLs: string[];
  isLearner: boolean;
}

export interface MemberAddResponse {
  header?: ResponseHeader;
  member?: Member;
  members: Member[];
}

export interface MemberListRequest {
  linearizable: boolean;
}

export interface MemberListResponse {
  header?: ResponseHeader;
  members: Member[];
}

export interface MemberPromoteRequest {
  id: bigint;
}

export interface MemberPromoteResponse {
  header?: ResponseHeader;
  members: Member[];
}

export interface MemberRemoveRequest {
  id: bigint;
}

export interface MemberRemoveResponse {
  header?: ResponseHeader;
  members: Member[];
}

export interface MemberUpdateRequest {
  id: bigint;
  peerURLs: string[];
}

export interface MemberUpdateResponse {
  header?: ResponseHeader;
  members: Member[];
}

export interface MoveLeaderRequest {
  targetID: bigint;
}

export interface MoveLeaderResponse {
  header?: ResponseHeader;
}

export interface PutRequest {
  key: Buffer;
  value: Buffer;
  lease: bigint;
  prevKv: boolean;
  ignoreValue: boolean;
  ignoreLease: boolean;
}

export interface PutResponse {
  header?: ResponseHeader;
  prevKv?: KeyValue;
}

export interface RangeRequest {
  key: Buffer;
  rangeEnd: Buffer;
  limit: bigint;
  revision: bigint;
  sortOrder: RangeRequestSortOrder;
  sortTarget: RangeRequestSortTarget;
  serializable: boolean;
  keysOnly: boolean;
  countOnly: boolean;
  minModRevision: bigint;
  maxModRevision: bigint;
  minCreateRevision: bigint;
  maxCreateRevision: bigint;
}

export interface RangeResponse {
  header?: ResponseHeader;
  kvs: KeyValue[];
  more: boolean;
  count: bigint;
}

export interface RequestOp {
  requestRange?: RangeRequest;
  requestPut?: PutRequest;
  requestDeleteRange?: DeleteRangeRequest;
  requestTxn?: TxnRequest;
}

export interface ResponseHeader {
  clusterId: bigint;
  memberId: bigint;
  revision: bigint;
  raftTerm: bigint;
}

export interface ResponseOp {
  responseRange?: RangeResponse;
  responsePut?: PutResponse;
  responseDeleteRange?: DeleteRangeResponse;
  responseTxn?: TxnResponse;
}

export interface SnapshotRequest {
}

export interface SnapshotResponse {
  header?: ResponseHeader;
  remainingBytes: bigint;
  blob: Buffer;
  version: string;
}

export interface StatusRequest {
}

export interface StatusResponse {
  header?: ResponseHeader;
  version: string;
  dbSize: bigint;
  leader: bigint;
  raftIndex: bigint;
  raftTerm: bigint;
  raftAppliedIndex: bigint;
  errors: string[];
  dbSizeInUse: bigint;
  isLearner: boolean;
  storageVersion: string;
  dbSizeQuota: bigint;
  downgradeInfo?: DowngradeInfo;
}

export interface TxnRequest {
  compare: Compare[];
  success: RequestOp[];
  failure: RequestOp[];
}

export interface TxnResponse {
  header?: ResponseHeader;
  succeeded: boolean;
  responses: ResponseOp[];
}

export interface WatchCancelRequest {
  watchId: bigint;
}

export interface WatchCreateRequest {
  key: Buffer;
  rangeEnd: Buffer;
  startRevision: bigint;
  progressNotify: boolean;
  filters: WatchCreateRequestFilterType[];
  prevKv: boolean;
  watchId: bigint;
  fragment: boolean;
}

export interface WatchProgressRequest {
}

export interface WatchRequest {
  createRequest?: WatchCreateRequest;
  cancelRequest?: WatchCancelRequest;
  progressRequest?: WatchProgressRequest;
}

export interface WatchResponse {
  header?: ResponseHeader;
  watchId: bigint;
  created: boolean;
  canceled: boolean;
  compactRevision: bigint;
  cancelReason: string;
  fragment: boolean;
  events: Event[];
}

export const SCHEMA: grpc.Schema = {
  messages: {
    AlarmMember: [[1,"memberID","uint64"],[2,"alarm","AlarmType"]],
    AlarmRequest: [[1,"action","AlarmRequestAlarmAction"],[2,"memberID","uint64"],[3,"alarm","AlarmType"]],
    AlarmResponse: [[1,"header","ResponseHeader"],[2,"alarms","AlarmMember","list"]],
    CompactionRequest: [[1,"revision","int64"],[2,"physical","bool"]],
    CompactionResponse: [[1,"header","ResponseHeader"]],
    Compare: [[1,"result","CompareCompareResult"],[2,"target","CompareCompareTarget"],[3,"key","bytes"],[4,"version","int64","optional"],[5,"createRevision","int64","optional"],[6,"modRevision","int64","optional"],[7,"value","bytes","optional"],[8,"lease","int64","optional"],[64,"rangeEnd","bytes"]],
    DefragmentRequest: [],
    DefragmentResponse: [[1,"header","ResponseHeader"]],
    DeleteRangeRequest: [[1,"key","bytes"],[2,"rangeEnd","bytes"],[3,"prevKv","bool"]],
    DeleteRangeResponse: [[1,"header","ResponseHeader"],[2,"deleted","int64"],[3,"prevKvs","KeyValue","list"]],
    DowngradeInfo: [[1,"enabled","bool"],[2,"targetVersion","string"]],
    DowngradeRequest: [[1,"action","DowngradeRequestDowngradeAction"],[2,"version","string"]],
    DowngradeResponse: [[1,"header","ResponseHeader"],[2,"version","string"]],
    Event: [[1,"type","EventEventType"],[2,"kv","KeyValue"],[3,"prevKv","KeyValue"]],
    HashKVRequest: [[1,"revision","int64"]],
    HashKVResponse: [[1,"header","ResponseHeader"],[2,"hash","uint32"],[3,"compactRevision","int64"],[4,"hashRevision","int64"]],
    HashRequest: [],
    HashResponse: [[1,"header","ResponseHeader"],[2,"hash","uint32"]],
    KeyValue: [[1,"key","bytes"],[2,"createRevision","int64"],[3,"modRevision","int64"],[4,"version","int64"],[5,"value","bytes"],[6,"lease","int64"]],
    LeaseGrantRequest: [[1,"ttl","int64"],[2,"id","int64"]],
    LeaseGrantResponse: [[1,"header","ResponseHeader"],[2,"id","int64"],[3,"ttl","int64"],[4,"error","string"]],
    LeaseKeepAliveRequest: [[1,"id","int64"]],
    LeaseKeepAliveResponse: [[1,"header","ResponseHeader"],[2,"id","int64"],[3,"ttl","int64"]],
    LeaseLeasesRequest: [],
    LeaseLeasesResponse: [[1,"header","ResponseHeader"],[2,"leases","LeaseStatus","list"]],
    LeaseRevokeRequest: [[1,"id","int64"]],
    LeaseRevokeResponse: [[1,"header","ResponseHeader"]],
    LeaseStatus: [[1,"id","int64"]],
    LeaseTimeToLiveRequest: [[1,"id","int64"],[2,"keys","bool"]],
    LeaseTimeToLiveResponse: [[1,"header","ResponseHeader"],[2,"id","int64"],[3,"ttl","int64"],[4,"grantedTTL","int64"],[5,"keys","bytes","list"]],
    Member: [[1,"id","uint64"],[2,"name","string"],[3,"peerURLs","string","list"],[4,"clientURLs","string","list"],[5,"isLearner","bool"]],
    MemberAddRequest: [[1,"peerURLs","string","list"],[2,"isLearner","bool"]],
    MemberAddResponse: [[1,"header","ResponseHeader"],[2,"member","Member"],[3,"members","Member","list"]],
    MemberListRequest: [[1,"linearizable","bool"]],
    MemberListResponse: [[1,"header","ResponseHeader"],[2,"members","Member","list"]],
    MemberPromoteRequest: [[1,"id","uint64"]],
    MemberPromoteResponse: [[1,"header","ResponseHeader"],[2,"members","Member","list"]],
    MemberRemoveRequest: [[1,"id","uint64"]],
    MemberRemoveResponse: [[1,"header","ResponseHeader"],[2,"members","Member","list"]],
    MemberUpdateRequest: [[1,"id","uint64"],[2,"peerURLs","string","list"]],
    MemberUpdateResponse: [[1,"header","ResponseHeader"],[2,"members","Member","list"]],
    MoveLeaderRequest: [[1,"targetID","uint64"]],
    MoveLeaderResponse: [[1,"header","ResponseHeader"]],
    PutRequest: [[1,"key","bytes"],[2,"value","bytes"],[3,"lease","int64"],[4,"prevKv","bool"],[5,"ignoreValue","bool"],[6,"ignoreLease","bool"]],
    PutResponse: [[1,"header","ResponseHeader"],[2,"prevKv","KeyValue"]],
    RangeRequest: [[1,"key","bytes"],[2,"rangeEnd","bytes"],[3,"limit","int64"],[4,"revision","int64"],[5,"sortOrder","RangeRequestSortOrder"],[6,"sortTarget","RangeRequestSortTarget"],[7,"serializable","bool"],[8,"keysOnly","bool"],[9,"countOnly","bool"],[10,"minModRevision","int64"],[11,"maxModRevision","int64"],[12,"minCreateRevision","int64"],[13,"maxCreateRevision","int64"]],
    RangeResponse: [[1,"header","ResponseHeader"],[2,"kvs","KeyValue","list"],[3,"more","bool"],[4,"count","int64"]],
    RequestOp: [[1,"requestRange","RangeRequest","optional"],[2,"requestPut","PutRequest","optional"],[3,"requestDeleteRange","DeleteRangeRequest","optional"],[4,"requestTxn","TxnRequest","optional"]],
    ResponseHeader: [[1,"clusterId","uint64"],[2,"memberId","uint64"],[3,"revision","int64"],[4,"raftTerm","uint64"]],
    ResponseOp: [[1,"responseRange","RangeResponse","optional"],[2,"responsePut","PutResponse","optional"],[3,"responseDeleteRange","DeleteRangeResponse","optional"],[4,"responseTxn","TxnResponse","optional"]],
    SnapshotRequest: [],
    SnapshotResponse: [[1,"header","ResponseHeader"],[2,"remainingBytes","uint64"],[3,"blob","bytes"],[4,"version","string"]],
    StatusRequest: [],
    StatusResponse: [[1,"header","ResponseHeader"],[2,"version","string"],[3,"dbSize","int64"],[4,"leader","uint64"],[5,"raftIndex","uint64"],[6,"raftTerm","uint64"],[7,"raftAppliedIndex","uint64"],[8,"errors","string","list"],[9,"dbSizeInUse","int64"],[10,"isLearner","bool"],[11,"storageVersion","string"],[12,"dbSizeQuota","int64"],[13,"downgradeInfo","DowngradeInfo"]],
    TxnRequest: [[1,"compare","Compare","list"],[2,"success","RequestOp","list"],[3,"failure","RequestOp","list"]],
    TxnResponse: [[1,"header","ResponseHeader"],[2,"succeeded","bool"],[3,"responses","ResponseOp","list"]],
    WatchCancelRequest: [[1,"watchId","int64"]],
    WatchCreateRequest: [[1,"key","bytes"],[2,"rangeEnd","bytes"],[3,"startRevision","int64"],[4,"progressNotify","bool"],[5,"filters","WatchCreateRequestFilterType","list"],[6,"prevKv","bool"],[7,"watchId","int64"],[8,"fragment","bool"]],
    WatchProgressRequest: [],
    WatchRequest: [[1,"createRequest","WatchCreateRequest","optional"],[2,"cancelRequest","WatchCancelRequest","optional"],[3,"progressRequest","WatchProgressRequest","optional"]],
    WatchResponse: [[1,"header","ResponseHeader"],[2,"watchId","int64"],[3,"created","bool"],[4,"canceled","bool"],[5,"compactRevision","int64"],[6,"cancelReason","string"],[7,"fragment","bool"],[11,"events","Event","list"]],
  },
  enums: {
    AlarmRequestAlarmAction: {"GET":0,"ACTIVATE":1,"DEACTIVATE":2},
    AlarmType: {"NONE":0,"NOSPACE":1,"CORRUPT":2},
    CompareCompareResult: {"EQUAL":0,"GREATER":1,"LESS":2,"NOT_EQUAL":3},
    CompareCompareTarget: {"VERSION":0,"CREATE":1,"MOD":2,"VALUE":3,"LEASE":4},
    DowngradeRequestDowngradeAction: {"VALIDATE":0,"ENABLE":1,"CANCEL":2},
    EventEventType: {"PUT":0,"DELETE":1},
    RangeRequestSortOrder: {"NONE":0,"ASCEND":1,"DESCEND":2},
    RangeRequestSortTarget: {"KEY":0,"VERSION":1,"CREATE":2,"MOD":3,"VALUE":4},
    WatchCreateRequestFilterType: {"NOPUT":0,"NODELETE":1},
  },
};

export interface KV {
  compact: grpc.Rpc<"unary", CompactionRequest, CompactionResponse>;
  deleteRange: grpc.Rpc<"unary", DeleteRangeRequest, DeleteRangeResponse>;
  put: grpc.Rpc<"unary", PutRequest, PutResponse>;
  range: grpc.Rpc<"unary", RangeRequest, RangeResponse>;
  txn: grpc.Rpc<"unary", TxnRequest, TxnResponse>;
}

export const KV: grpc.Service<KV> = {
  schema: SCHEMA,
  methods: {
    compact: {"path":"/etcdserverpb.KV/Compact","request":"CompactionRequest","response":"CompactionResponse","kind":"unary"},
    deleteRange: {"path":"/etcdserverpb.KV/DeleteRange","request":"DeleteRangeRequest","response":"DeleteRangeResponse","kind":"unary"},
    put: {"path":"/etcdserverpb.KV/Put","request":"PutRequest","response":"PutResponse","kind":"unary"},
    range: {"path":"/etcdserverpb.KV/Range","request":"RangeRequest","response":"RangeResponse","kind":"unary"},
    txn: {"path":"/etcdserverpb.KV/Txn","request":"TxnRequest","response":"TxnResponse","kind":"unary"},
  },
};

export interface Watch {
  watch: grpc.Rpc<"duplex", WatchRequest, WatchResponse>;
}

export const WATCH: grpc.Service<Watch> = {
  schema: SCHEMA,
  methods: {
    watch: {"path":"/etcdserverpb.Watch/Watch","request":"WatchRequest","response":"WatchResponse","kind":"duplex"},
  },
};

export interface Lease {
  leaseGrant: grpc.Rpc<"unary", LeaseGrantRequest, LeaseGrantResponse>;
  leaseKeepAlive: grpc.Rpc<"duplex", LeaseKeepAliveRequest, LeaseKeepAliveResponse>;
  leaseLeases: grpc.Rpc<"unary", LeaseLeasesRequest, LeaseLeasesResponse>;
  leaseRevoke: grpc.Rpc<"unary", LeaseRevokeRequest, LeaseRevokeResponse>;
  leaseTimeToLive: grpc.Rpc<"unary", LeaseTimeToLiveRequest, LeaseTimeToLiveResponse>;
}

export const LEASE: grpc.Service<Lease> = {
  schema: SCHEMA,
  methods: {
    leaseGrant: {"path":"/etcdserverpb.Lease/LeaseGrant","request":"LeaseGrantRequest","response":"LeaseGrantResponse","kind":"unary"},
    leaseKeepAlive: {"path":"/etcdserverpb.Lease/LeaseKeepAlive","request":"LeaseKeepAliveRequest","response":"LeaseKeepAliveResponse","kind":"duplex"},
    leaseLeases: {"path":"/etcdserverpb.Lease/LeaseLeases","request":"LeaseLeasesRequest","response":"LeaseLeasesResponse","kind":"unary"},
    leaseRevoke: {"path":"/etcdserverpb.Lease/LeaseRevoke","request":"LeaseRevokeRequest","response":"LeaseRevokeResponse","kind":"unary"},
    leaseTimeToLive: {"path":"/etcdserverpb.Lease/LeaseTimeToLive","request":"LeaseTimeToLiveRequest","response":"LeaseTimeToLiveResponse","kind":"unary"},
  },
};

export interface Cluster {
  memberAdd: grpc.Rpc<"unary", MemberAddRequest, MemberAddResponse>;
  memberList: grpc.Rpc<"unary", MemberListRequest, MemberListResponse>;
  memberPromote: grpc.Rpc<"unary", MemberPromoteRequest, MemberPromoteResponse>;
  memberRemove: grpc.Rpc<"unary", MemberRemoveRequest, MemberRemoveResponse>;
  memberUpdate: grpc.Rpc<"unary", MemberUpdateRequest, MemberUpdateResponse>;
}

export const CLUSTER: grpc.Service<Cluster> = {
  schema: SCHEMA,
  methods: {
    memberAdd: {"path":"/etcdserverpb.Cluster/MemberAdd","request":"MemberAddRequest","response":"MemberAddResponse","kind":"unary"},
    memberList: {"path":"/etcdserverpb.Cluster/MemberList","request":"MemberListRequest","response":"MemberListResponse","kind":"unary"},
    memberPromote: {"path":"/etcdserverpb.Cluster/MemberPromote","request":"MemberPromoteRequest","response":"MemberPromoteResponse","kind":"unary"},
    memberRemove: {"path":"/etcdserverpb.Cluster/MemberRemove","request":"MemberRemoveRequest","response":"MemberRemoveResponse","kind":"unary"},
    memberUpdate: {"path":"/etcdserverpb.Cluster/MemberUpdate","request":"MemberUpdateRequest","response":"MemberUpdateResponse","kind":"unary"},
  },
};

export interface Maintenance {
  alarm: grpc.Rpc<"unary", AlarmRequest, AlarmResponse>;
  defragment: grpc.Rpc<"unary", DefragmentRequest, DefragmentResponse>;
  downgrade: grpc.Rpc<"unary", DowngradeRequest, DowngradeResponse>;
  hash: grpc.Rpc<"unary", HashRequest, HashResponse>;
  hashKV: grpc.Rpc<"unary", HashKVRequest, HashKVResponse>;
  moveLeader: grpc.Rpc<"unary", MoveLeaderRequest, MoveLeaderResponse>;
  snapshot: grpc.Rpc<"serverStream", SnapshotRequest, SnapshotResponse>;
  status: grpc.Rpc<"unary", StatusRequest, StatusResponse>;
}

export const MAINTENANCE: grpc.Service<Maintenance> = {
  schema: SCHEMA,
  methods: {
    alarm: {"path":"/etcdserverpb.Maintenance/Alarm","request":"AlarmRequest","response":"AlarmResponse","kind":"unary"},
    defragment: {"path":"/etcdserverpb.Maintenance/Defragment","request":"DefragmentRequest","response":"DefragmentResponse","kind":"unary"},
    downgrade: {"path":"/etcdserverpb.Maintenance/Downgrade","request":"DowngradeRequest","response":"DowngradeResponse","kind":"unary"},
    hash: {"path":"/etcdserverpb.Maintenance/Hash","request":"HashRequest","response":"HashResponse","kind":"unary"},
    hashKV: {"path":"/etcdserverpb.Maintenance/HashKV","request":"HashKVRequest","response":"HashKVResponse","kind":"unary"},
    moveLeader: {"path":"/etcdserverpb.Maintenance/MoveLeader","request":"MoveLeaderRequest","response":"MoveLeaderResponse","kind":"unary"},
    snapshot: {"path":"/etcdserverpb.Maintenance/Snapshot","request":"SnapshotRequest","response":"SnapshotResponse","kind":"serverStream"},
    status: {"path":"/etcdserverpb.Maintenance/Status","request":"StatusRequest","response":"StatusResponse","kind":"unary"},
  },
};
