// Written by `npm run generate`.
import type * as grpc from "../schema.ts";

export type CgroupDriver = "SYSTEMD" | "CGROUPFS";

export type ContainerEventType = "CONTAINER_CREATED_EVENT" | "CONTAINER_STARTED_EVENT" | "CONTAINER_STOPPED_EVENT" | "CONTAINER_DELETED_EVENT";

export type ContainerState = "CONTAINER_CREATED" | "CONTAINER_RUNNING" | "CONTAINER_EXITED" | "CONTAINER_UNKNOWN";

export type MetricType = "COUNTER" | "GAUGE";

export type MountPropagation = "PROPAGATION_PRIVATE" | "PROPAGATION_HOST_TO_CONTAINER" | "PROPAGATION_BIDIRECTIONAL";

export type NamespaceMode = "POD" | "CONTAINER" | "NODE" | "TARGET";

export type PodSandboxState = "SANDBOX_READY" | "SANDBOX_NOTREADY";

export type Protocol = "TCP" | "UDP" | "SCTP";

export type SecurityProfileProfileType = "RuntimeDefault" | "Unconfined" | "Localhost";

export type Signal = "RUNTIME_DEFAULT" | "SIGABRT" | "SIGALRM" | "SIGBUS" | "SIGCHLD" | "SIGCLD" | "SIGCONT" | "SIGFPE" | "SIGHUP" | "SIGILL" | "SIGINT" | "SIGIO" | "SIGIOT" | "SIGKILL" | "SIGPIPE" | "SIGPOLL" | "SIGPROF" | "SIGPWR" | "SIGQUIT" | "SIGSEGV" | "SIGSTKFLT" | "SIGSTOP" | "SIGSYS" | "SIGTERM" | "SIGTRAP" | "SIGTSTP" | "SIGTTIN" | "SIGTTOU" | "SIGURG" | "SIGUSR1" | "SIGUSR2" | "SIGVTALRM" | "SIGWINCH" | "SIGXCPU" | "SIGXFSZ" | "SIGRTMIN" | "SIGRTMINPLUS1" | "SIGRTMINPLUS2" | "SIGRTMINPLUS3" | "SIGRTMINPLUS4" | "SIGRTMINPLUS5" | "SIGRTMINPLUS6" | "SIGRTMINPLUS7" | "SIGRTMINPLUS8" | "SIGRTMINPLUS9" | "SIGRTMINPLUS10" | "SIGRTMINPLUS11" | "SIGRTMINPLUS12" | "SIGRTMINPLUS13" | "SIGRTMINPLUS14" | "SIGRTMINPLUS15" | "SIGRTMAXMINUS14" | "SIGRTMAXMINUS13" | "SIGRTMAXMINUS12" | "SIGRTMAXMINUS11" | "SIGRTMAXMINUS10" | "SIGRTMAXMINUS9" | "SIGRTMAXMINUS8" | "SIGRTMAXMINUS7" | "SIGRTMAXMINUS6" | "SIGRTMAXMINUS5" | "SIGRTMAXMINUS4" | "SIGRTMAXMINUS3" | "SIGRTMAXMINUS2" | "SIGRTMAXMINUS1" | "SIGRTMAX";

export type SupplementalGroupsPolicy = "Merge" | "Strict";

export interface AttachRequest {
  containerId: string;
  stdin: boolean;
  tty: boolean;
  stdout: boolean;
  stderr: boolean;
}

export interface AttachResponse {
  url: string;
}

export interface AuthConfig {
  username: string;
  password: string;
  auth: string;
  serverAddress: string;
  identityToken: string;
  registryToken: string;
}

export interface CDIDevice {
  name: string;
}

export interface Capability {
  addCapabilities: string[];
  dropCapabilities: string[];
  addAmbientCapabilities: string[];
}

export interface CheckpointContainerRequest {
  containerId: string;
  location: string;
  timeout: bigint;
}

export interface CheckpointContainerResponse {
}

export interface Container {
  id: string;
  podSandboxId: string;
  metadata?: ContainerMetadata;
  image?: ImageSpec;
  imageRef: string;
  state: ContainerState;
  createdAt: bigint;
  labels: Record<string, string>;
  annotations: Record<string, string>;
  imageId: string;
}

export interface ContainerAttributes {
  id: string;
  metadata?: ContainerMetadata;
  labels: Record<string, string>;
  annotations: Record<string, string>;
}

export interface ContainerConfig {
  metadata?: ContainerMetadata;
  image?: ImageSpec;
  command: string[];
  args: string[];
  workingDir: string;
  envs: KeyValue[];
  mounts: Mount[];
  devices: Device[];
  labels: Record<string, string>;
  annotations: Record<string, string>;
  logPath: string;
  stdin: boolean;
  stdinOnce: boolean;
  tty: boolean;
  linux?: LinuxContainerConfig;
  windows?: WindowsContainerConfig;
  cdiDevices: CDIDevice[];
  stopSignal: Signal;
}

export interface ContainerEventResponse {
  containerId: string;
  containerEventType: ContainerEventType;
  createdAt: bigint;
  podSandboxStatus?: PodSandboxStatus;
  containersStatuses: ContainerStatus[];
}

export interface ContainerFilter {
  id: string;
  state?: ContainerStateValue;
  podSandboxId: string;
  labelSelector: Record<string, string>;
}

export interface ContainerMetadata {
  name: string;
  attempt: number;
}

export interface ContainerMetrics {
  containerId: string;
  metrics: Metric[];
}

export interface ContainerResources {
  linux?: LinuxContainerResources;
  windows?: WindowsContainerResources;
}

export interface ContainerStateValue {
  state: ContainerState;
}

export interface ContainerStats {
  attributes?: ContainerAttributes;
  cpu?: CpuUsage;
  memory?: MemoryUsage;
  writableLayer?: FilesystemUsage;
  swap?: SwapUsage;
  io?: IoUsage;
}

export interface ContainerStatsFilter {
  id: string;
  podSandboxId: string;
  labelSelector: Record<string, string>;
}

export interface ContainerStatsRequest {
  containerId: string;
}

export interface ContainerStatsResponse {
  stats?: ContainerStats;
}

export interface ContainerStatus {
  id: string;
  metadata?: ContainerMetadata;
  state: ContainerState;
  createdAt: bigint;
  startedAt: bigint;
  finishedAt: bigint;
  exitCode: number;
  image?: ImageSpec;
  imageRef: string;
  reason: string;
  message: string;
  labels: Record<string, string>;
  annotations: Record<string, string>;
  mounts: Mount[];
  logPath: string;
  resources?: ContainerResources;
  imageId: string;
  user?: ContainerUser;
  stopSignal: Signal;
}

export interface ContainerStatusRequest {
  containerId: string;
  verbose: boolean;
}

export interface ContainerStatusResponse {
  status?: ContainerStatus;
  info: Record<string, string>;
}

export interface ContainerUser {
  linux?: LinuxContainerUser;
}

export interface CpuUsage {
  timestamp: bigint;
  usageCoreNanoSeconds?: UInt64Value;
  usageNanoCores?: UInt64Value;
  psi?: PsiStats;
}

export interface CreateContainerRequest {
  podSandboxId: string;
  config?: ContainerConfig;
  sandboxConfig?: PodSandboxConfig;
}

export interface CreateContainerResponse {
  containerId: string;
}

export interface DNSConfig {
  servers: string[];
  searches: string[];
  options: string[];
}

export interface Device {
  containerPath: string;
  hostPath: string;
  permissions: string;
}

export interface ExecRequest {
  containerId: string;
  cmd: string[];
  tty: boolean;
  stdin: boolean;
  stdout: boolean;
  stderr: boolean;
}

export interface ExecResponse {
  url: string;
}

export interface ExecSyncRequest {
  containerId: string;
  cmd: string[];
  timeout: bigint;
}

export interface ExecSyncResponse {
  stdout: Buffer;
  stderr: Buffer;
  exitCode: number;
}

export interface FilesystemIdentifier {
  mountpoint: string;
}

export interface FilesystemUsage {
  timestamp: bigint;
  fsId?: FilesystemIdentifier;
  usedBytes?: UInt64Value;
  inodesUsed?: UInt64Value;
}

export interface GetEventsRequest {
}

export interface HugepageLimit {
  pageSize: string;
  limit: bigint;
}

export interface IDMapping {
  hostId: number;
  containerId: number;
  length: number;
}

export interface Image {
  id: string;
  repoTags: string[];
  repoDigests: string[];
  size: bigint;
  uid?: Int64Value;
  username: string;
  spec?: ImageSpec;
  pinned: boolean;
}

export interface ImageFilter {
  image?: ImageSpec;
}

export interface ImageFsInfoRequest {
}

export interface ImageFsInfoResponse {
  imageFilesystems: FilesystemUsage[];
  containerFilesystems: FilesystemUsage[];
}

export interface ImageSpec {
  image: string;
  annotations: Record<string, string>;
  userSpecifiedImage: string;
  runtimeHandler: string;
}

export interface ImageStatusRequest {
  image?: ImageSpec;
  verbose: boolean;
}

export interface ImageStatusResponse {
  image?: Image;
  info: Record<string, string>;
}

export interface Int64Value {
  value: bigint;
}

export interface IoUsage {
  timestamp: bigint;
  psi?: PsiStats;
}

export interface KeyValue {
  key: string;
  value: string;
}

export interface LinuxContainerConfig {
  resources?: LinuxContainerResources;
  securityContext?: LinuxContainerSecurityContext;
}

export interface LinuxContainerResources {
  cpuPeriod: bigint;
  cpuQuota: bigint;
  cpuShares: bigint;
  memoryLimitInBytes: bigint;
  oomScoreAdj: bigint;
  cpusetCpus: string;
  cpusetMems: string;
  hugepageLimits: HugepageLimit[];
  unified: Record<string, string>;
  memorySwapLimitInBytes: bigint;
}

export interface LinuxContainerSecurityContext {
  capabilities?: Capability;
  privileged: boolean;
  namespaceOptions?: NamespaceOption;
  selinuxOptions?: SELinuxOption;
  runAsUser?: Int64Value;
  runAsGroup?: Int64Value;
  runAsUsername: string;
  readonlyRootfs: boolean;
  supplementalGroups: bigint[];
  supplementalGroupsPolicy: SupplementalGroupsPolicy;
  noNewPrivs: boolean;
  maskedPaths: string[];
  readonlyPaths: string[];
  seccomp?: SecurityProfile;
  apparmor?: SecurityProfile;
  apparmorProfile: string;
  seccompProfilePath: string;
}

export interface LinuxContainerUser {
  uid: bigint;
  gid: bigint;
  supplementalGroups: bigint[];
}

export interface LinuxPodSandboxConfig {
  cgroupParent: string;
  securityContext?: LinuxSandboxSecurityContext;
  sysctls: Record<string, string>;
  overhead?: LinuxContainerResources;
  resources?: LinuxContainerResources;
}

export interface LinuxPodSandboxStats {
  cpu?: CpuUsage;
  memory?: MemoryUsage;
  network?: NetworkUsage;
  process?: ProcessUsage;
  containers: ContainerStats[];
  io?: IoUsage;
}

export interface LinuxPodSandboxStatus {
  namespaces?: Namespace;
}

export interface LinuxRuntimeConfiguration {
  cgroupDriver: CgroupDriver;
}

export interface LinuxSandboxSecurityContext {
  namespaceOptions?: NamespaceOption;
  selinuxOptions?: SELinuxOption;
  runAsUser?: Int64Value;
  runAsGroup?: Int64Value;
  readonlyRootfs: boolean;
  supplementalGroups: bigint[];
  supplementalGroupsPolicy: SupplementalGroupsPolicy;
  privileged: boolean;
  seccomp?: SecurityProfile;
  apparmor?: SecurityProfile;
  seccompProfilePath: string;
}

export interface ListContainerStatsRequest {
  filter?: ContainerStatsFilter;
}

export interface ListContainerStatsResponse {
  stats: ContainerStats[];
}

export interface ListContainersRequest {
  filter?: ContainerFilter;
}

export interface ListContainersResponse {
  containers: Container[];
}

export interface ListImagesRequest {
  filter?: ImageFilter;
}

export interface ListImagesResponse {
  images: Image[];
}

export interface ListMetricDescriptorsRequest {
}

export interface ListMetricDescriptorsResponse {
  descriptors: MetricDescriptor[];
}

export interface ListPodSandboxMetricsRequest {
}

export interface ListPodSandboxMetricsResponse {
  podMetrics: PodSandboxMetrics[];
}

export interface ListPodSandboxRequest {
  filter?: PodSandboxFilter;
}

export interface ListPodSandboxResponse {
  items: PodSandbox[];
}

export interface ListPodSandboxStatsRequest {
  filter?: PodSandboxStatsFilter;
}

export interface ListPodSandboxStatsResponse {
  stats: PodSandboxStats[];
}

export interface MemoryUsage {
  timestamp: bigint;
  workingSetBytes?: UInt64Value;
  availableBytes?: UInt64Value;
  usageBytes?: UInt64Value;
  rssBytes?: UInt64Value;
  pageFaults?: UInt64Value;
  majorPageFaults?: UInt64Value;
  psi?: PsiStats;
}

export interface Metric {
  name: string;
  timestamp: bigint;
  metricType: MetricType;
  labelValues: string[];
  value?: UInt64Value;
}

export interface MetricDescriptor {
  name: string;
  help: string;
  labelKeys: string[];
}

export interface Mount {
  containerPath: string;
  hostPath: string;
  readonly: boolean;
  selinuxRelabel: boolean;
  propagation: MountPropagation;
  uidMappings: IDMapping[];
  gidMappings: IDMapping[];
  recursiveReadOnly: boolean;
  image?: ImageSpec;
  imageSubPath: string;
}

export interface Namespace {
  options?: NamespaceOption;
}

export interface NamespaceOption {
  network: NamespaceMode;
  pid: NamespaceMode;
  ipc: NamespaceMode;
  targetId: string;
  usernsOptions?: UserNamespace;
}

export interface NetworkConfig {
  podCidr: string;
}

export interface NetworkInterfaceUsage {
  name: string;
  rxBytes?: UInt64Value;
  rxErrors?: UInt64Value;
  txBytes?: UInt64Value;
  txErrors?: UInt64Value;
}

export interface NetworkUsage {
  timestamp: bigint;
  defaultInterface?: NetworkInterfaceUsage;
  interfaces: NetworkInterfaceUsage[];
}

export interface PodIP {
  ip: string;
}

export interface PodSandbox {
  id: string;
  metadata?: PodSandboxMetadata;
  state: PodSandboxState;
  createdAt: bigint;
  labels: Record<string, string>;
  annotations: Record<string, string>;
  runtimeHandler: string;
}

export interface PodSandboxAttributes {
  id: string;
  metadata?: PodSandboxMetadata;
  labels: Record<string, string>;
  annotations: Record<string, string>;
}

export interface PodSandboxConfig {
  metadata?: PodSandboxMetadata;
  hostname: string;
  logDirectory: string;
  dnsConfig?: DNSConfig;
  portMappings: PortMapping[];
  labels: Record<string, string>;
  annotations: Record<string, string>;
  linux?: LinuxPodSandboxConfig;
  windows?: WindowsPodSandboxConfig;
}

export interface PodSandboxFilter {
  id: string;
  state?: PodSandboxStateValue;
  labelSelector: Record<string, string>;
}

export interface PodSandboxMetadata {
  name: string;
  uid: string;
  namespace: string;
  attempt: number;
}

export interface PodSandboxMetrics {
  podSandboxId: string;
  metrics: Metric[];
  containerMetrics: ContainerMetrics[];
}

export interface PodSandboxNetworkStatus {
  ip: string;
  additionalIps: PodIP[];
}

export interface PodSandboxStateValue {
  state: PodSandboxState;
}

export interface PodSandboxStats {
  attributes?: PodSandboxAttributes;
  linux?: LinuxPodSandboxStats;
  windows?: WindowsPodSandboxStats;
}

export interface PodSandboxStatsFilter {
  id: string;
  labelSelector: Record<string, string>;
}

export interface PodSandboxStatsRequest {
  podSandboxId: string;
}

export interface PodSandboxStatsResponse {
  stats?: PodSandboxStats;
}

export interface PodSandboxStatus {
  id: string;
  metadata?: PodSandboxMetadata;
  state: PodSandboxState;
  createdAt: bigint;
  network?: PodSandboxNetworkStatus;
  linux?: LinuxPodSandboxStatus;
  labels: Record<string, string>;
  annotations: Record<string, string>;
  runtimeHandler: string;
}

export interface PodSandboxStatusRequest {
  podSandboxId: string;
  verbose: boolean;
}

export interface PodSandboxStatusResponse {
  status?: PodSandboxStatus;
  info: Record<string, string>;
  containersStatuses: ContainerStatus[];
  timestamp: bigint;
}

export interface PortForwardRequest {
  podSandboxId: string;
  port: number[];
}

export interface PortForwardResponse {
  url: string;
}

export interface PortMapping {
  protocol: Protocol;
  containerPort: number;
  hostPort: number;
  hostIp: string;
}

export interface ProcessUsage {
  timestamp: bigint;
  processCount?: UInt64Value;
}

export interface PsiData {
  total: bigint;
  avg10: number;
  avg60: number;
  avg300: number;
}

export interface PsiStats {
  full?: PsiData;
  some?: PsiData;
}

export interface PullImageRequest {
  image?: ImageSpec;
  auth?: AuthConfig;
  sandboxConfig?: PodSandboxConfig;
}

export interface PullImageResponse {
  imageRef: string;
}

export interface RemoveContainerRequest {
  containerId: string;
}

export interface RemoveContainerResponse {
}

export interface RemoveImageRequest {
  image?: ImageSpec;
}

export interface RemoveImageResponse {
}

export interface RemovePodSandboxRequest {
  podSandboxId: string;
}

export interface RemovePodSandboxResponse {
}

export interface ReopenContainerLogRequest {
  containerId: string;
}

export interface ReopenContainerLogResponse {
}

export interface RunPodSandboxRequest {
  config?: PodSandboxConfig;
  runtimeHandler: string;
}

export interface RunPodSandboxResponse {
  podSandboxId: string;
}

export interface RuntimeCondition {
  type: string;
  status: boolean;
  reason: string;
  message: string;
}

export interface RuntimeConfig {
  networkConfig?: NetworkConfig;
}

export interface RuntimeConfigRequest {
}

export interface RuntimeConfigResponse {
  linux?: LinuxRuntimeConfiguration;
}

export interface RuntimeFeatures {
  supplementalGroupsPolicy: boolean;
}

export interface RuntimeHandler {
  name: string;
  features?: RuntimeHandlerFeatures;
}

export interface RuntimeHandlerFeatures {
  recursiveReadOnlyMounts: boolean;
  userNamespaces: boolean;
}

export interface RuntimeStatus {
  conditions: RuntimeCondition[];
}

export interface SELinuxOption {
  user: string;
  role: string;
  type: string;
  level: string;
}

export interface SecurityProfile {
  profileType: SecurityProfileProfileType;
  localhostRef: string;
}

export interface StartContainerRequest {
  containerId: string;
}

export interface StartContainerResponse {
}

export interface StatusRequest {
  verbose: boolean;
}

export interface StatusResponse {
  status?: RuntimeStatus;
  info: Record<string, string>;
  runtimeHandlers: RuntimeHandler[];
  features?: RuntimeFeatures;
}

export interface StopContainerRequest {
  containerId: string;
  timeout: bigint;
}

export interface StopContainerResponse {
}

export interface StopPodSandboxRequest {
  podSandboxId: string;
}

export interface StopPodSandboxResponse {
}

export interface SwapUsage {
  timestamp: bigint;
  swapAvailableBytes?: UInt64Value;
  swapUsageBytes?: UInt64Value;
}

export interface UInt64Value {
  value: bigint;
}

export interface UpdateContainerResourcesRequest {
  containerId: string;
  linux?: LinuxContainerResources;
  windows?: WindowsContainerResources;
  annotations: Record<string, string>;
}

export interface UpdateContainerResourcesResponse {
}

export interface UpdatePodSandboxResourcesRequest {
  podSandboxId: string;
  overhead?: LinuxContainerResources;
  resources?: LinuxContainerResources;
}

export interface UpdatePodSandboxResourcesResponse {
}

export interface UpdateRuntimeConfigRequest {
  runtimeConfig?: RuntimeConfig;
}

export interface UpdateRuntimeConfigResponse {
}

export interface UserNamespace {
  mode: NamespaceMode;
  uids: IDMapping[];
  gids: IDMapping[];
}

export interface VersionRequest {
  version: string;
}

export interface VersionResponse {
  version: string;
  runtimeName: string;
  runtimeVersion: string;
  runtimeApiVersion: string;
}

export interface WindowsContainerConfig {
  resources?: WindowsContainerResources;
  securityContext?: WindowsContainerSecurityContext;
}

export interface WindowsContainerResources {
  cpuShares: bigint;
  cpuCount: bigint;
  cpuMaximum: bigint;
  memoryLimitInBytes: bigint;
  rootfsSizeInBytes: bigint;
  affinityCpus: WindowsCpuGroupAffinity[];
}

export interface WindowsContainerSecurityContext {
  runAsUsername: string;
  credentialSpec: string;
  hostProcess: boolean;
}

export interface WindowsContainerStats {
  attributes?: ContainerAttributes;
  cpu?: WindowsCpuUsage;
  memory?: WindowsMemoryUsage;
  writableLayer?: WindowsFilesystemUsage;
}

export interface WindowsCpuGroupAffinity {
  cpuMask: bigint;
  cpuGroup: number;
}

export interface WindowsCpuUsage {
  timestamp: bigint;
  usageCoreNanoSeconds?: UInt64Value;
  usageNanoCores?: UInt64Value;
}

export interface WindowsFilesystemUsage {
  timestamp: bigint;
  fsId?: FilesystemIdentifier;
  usedBytes?: UInt64Value;
}

export interface WindowsMemoryUsage {
  timestamp: bigint;
  workingSetBytes?: UInt64Value;
  availableBytes?: UInt64Value;
  pageFaults?: UInt64Value;
  commitMemoryBytes?: UInt64Value;
}

export interface WindowsNamespaceOption {
  network: NamespaceMode;
}

export interface WindowsNetworkInterfaceUsage {
  name: string;
  rxBytes?: UInt64Value;
  rxPacketsDropped?: UInt64Value;
  txBytes?: UInt64Value;
  txPacketsDropped?: UInt64Value;
}

export interface WindowsNetworkUsage {
  timestamp: bigint;
  defaultInterface?: WindowsNetworkInterfaceUsage;
  interfaces: WindowsNetworkInterfaceUsage[];
}

export interface WindowsPodSandboxConfig {
  securityContext?: WindowsSandboxSecurityContext;
}

export interface WindowsPodSandboxStats {
  cpu?: WindowsCpuUsage;
  memory?: WindowsMemoryUsage;
  network?: WindowsNetworkUsage;
  process?: WindowsProcessUsage;
  containers: WindowsContainerStats[];
}

export interface WindowsProcessUsage {
  timestamp: bigint;
  processCount?: UInt64Value;
}

export interface WindowsSandboxSecurityContext {
  runAsUsername: string;
  credentialSpec: string;
  hostProcess: boolean;
  namespaceOptions?: WindowsNamespaceOption;
}

export const SCHEMA: grpc.Schema = {
  messages: {
    AttachRequest: [[1,"containerId","string"],[2,"stdin","bool"],[3,"tty","bool"],[4,"stdout","bool"],[5,"stderr","bool"]],
    AttachResponse: [[1,"url","string"]],
    AuthConfig: [[1,"username","string"],[2,"password","string"],[3,"auth","string"],[4,"serverAddress","string"],[5,"identityToken","string"],[6,"registryToken","string"]],
    CDIDevice: [[1,"name","string"]],
    Capability: [[1,"addCapabilities","string","list"],[2,"dropCapabilities","string","list"],[3,"addAmbientCapabilities","string","list"]],
    CheckpointContainerRequest: [[1,"containerId","string"],[2,"location","string"],[3,"timeout","int64"]],
    CheckpointContainerResponse: [],
    Container: [[1,"id","string"],[2,"podSandboxId","string"],[3,"metadata","ContainerMetadata"],[4,"image","ImageSpec"],[5,"imageRef","string"],[6,"state","ContainerState"],[7,"createdAt","int64"],[8,"labels","string","map"],[9,"annotations","string","map"],[10,"imageId","string"]],
    ContainerAttributes: [[1,"id","string"],[2,"metadata","ContainerMetadata"],[3,"labels","string","map"],[4,"annotations","string","map"]],
    ContainerConfig: [[1,"metadata","ContainerMetadata"],[2,"image","ImageSpec"],[3,"command","string","list"],[4,"args","string","list"],[5,"workingDir","string"],[6,"envs","KeyValue","list"],[7,"mounts","Mount","list"],[8,"devices","Device","list"],[9,"labels","string","map"],[10,"annotations","string","map"],[11,"logPath","string"],[12,"stdin","bool"],[13,"stdinOnce","bool"],[14,"tty","bool"],[15,"linux","LinuxContainerConfig"],[16,"windows","WindowsContainerConfig"],[17,"cdiDevices","CDIDevice","list"],[18,"stopSignal","Signal"]],
    ContainerEventResponse: [[1,"containerId","string"],[2,"containerEventType","ContainerEventType"],[3,"createdAt","int64"],[4,"podSandboxStatus","PodSandboxStatus"],[5,"containersStatuses","ContainerStatus","list"]],
    ContainerFilter: [[1,"id","string"],[2,"state","ContainerStateValue"],[3,"podSandboxId","string"],[4,"labelSelector","string","map"]],
    ContainerMetadata: [[1,"name","string"],[2,"attempt","uint32"]],
    ContainerMetrics: [[1,"containerId","string"],[2,"metrics","Metric","list"]],
    ContainerResources: [[1,"linux","LinuxContainerResources"],[2,"windows","WindowsContainerResources"]],
    ContainerStateValue: [[1,"state","ContainerState"]],
    ContainerStats: [[1,"attributes","ContainerAttributes"],[2,"cpu","CpuUsage"],[3,"memory","MemoryUsage"],[4,"writableLayer","FilesystemUsage"],[5,"swap","SwapUsage"],[6,"io","IoUsage"]],
    ContainerStatsFilter: [[1,"id","string"],[2,"podSandboxId","string"],[3,"labelSelector","string","map"]],
    ContainerStatsRequest: [[1,"containerId","string"]],
    ContainerStatsResponse: [[1,"stats","ContainerStats"]],
    ContainerStatus: [[1,"id","string"],[2,"metadata","ContainerMetadata"],[3,"state","ContainerState"],[4,"createdAt","int64"],[5,"startedAt","int64"],[6,"finishedAt","int64"],[7,"exitCode","int32"],[8,"image","ImageSpec"],[9,"imageRef","string"],[10,"reason","string"],[11,"message","string"],[12,"labels","string","map"],[13,"annotations","string","map"],[14,"mounts","Mount","list"],[15,"logPath","string"],[16,"resources","ContainerResources"],[17,"imageId","string"],[18,"user","ContainerUser"],[19,"stopSignal","Signal"]],
    ContainerStatusRequest: [[1,"containerId","string"],[2,"verbose","bool"]],
    ContainerStatusResponse: [[1,"status","ContainerStatus"],[2,"info","string","map"]],
    ContainerUser: [[1,"linux","LinuxContainerUser"]],
    CpuUsage: [[1,"timestamp","int64"],[2,"usageCoreNanoSeconds","UInt64Value"],[3,"usageNanoCores","UInt64Value"],[4,"psi","PsiStats"]],
    CreateContainerRequest: [[1,"podSandboxId","string"],[2,"config","ContainerConfig"],[3,"sandboxConfig","PodSandboxConfig"]],
    CreateContainerResponse: [[1,"containerId","string"]],
    DNSConfig: [[1,"servers","string","list"],[2,"searches","string","list"],[3,"options","string","list"]],
    Device: [[1,"containerPath","string"],[2,"hostPath","string"],[3,"permissions","string"]],
    ExecRequest: [[1,"containerId","string"],[2,"cmd","string","list"],[3,"tty","bool"],[4,"stdin","bool"],[5,"stdout","bool"],[6,"stderr","bool"]],
    ExecResponse: [[1,"url","string"]],
    ExecSyncRequest: [[1,"containerId","string"],[2,"cmd","string","list"],[3,"timeout","int64"]],
    ExecSyncResponse: [[1,"stdout","bytes"],[2,"stderr","bytes"],[3,"exitCode","int32"]],
    FilesystemIdentifier: [[1,"mountpoint","string"]],
    FilesystemUsage: [[1,"timestamp","int64"],[2,"fsId","FilesystemIdentifier"],[3,"usedBytes","UInt64Value"],[4,"inodesUsed","UInt64Value"]],
    GetEventsRequest: [],
    HugepageLimit: [[1,"pageSize","string"],[2,"limit","uint64"]],
    IDMapping: [[1,"hostId","uint32"],[2,"containerId","uint32"],[3,"length","uint32"]],
    Image: [[1,"id","string"],[2,"repoTags","string","list"],[3,"repoDigests","string","list"],[4,"size","uint64"],[5,"uid","Int64Value"],[6,"username","string"],[7,"spec","ImageSpec"],[8,"pinned","bool"]],
    ImageFilter: [[1,"image","ImageSpec"]],
    ImageFsInfoRequest: [],
    ImageFsInfoResponse: [[1,"imageFilesystems","FilesystemUsage","list"],[2,"containerFilesystems","FilesystemUsage","list"]],
    ImageSpec: [[1,"image","string"],[2,"annotations","string","map"],[18,"userSpecifiedImage","string"],[19,"runtimeHandler","string"]],
    ImageStatusRequest: [[1,"image","ImageSpec"],[2,"verbose","bool"]],
    ImageStatusResponse: [[1,"image","Image"],[2,"info","string","map"]],
    Int64Value: [[1,"value","int64"]],
    IoUsage: [[1,"timestamp","int64"],[2,"psi","PsiStats"]],
    KeyValue: [[1,"key","string"],[2,"value","string"]],
    LinuxContainerConfig: [[1,"resources","LinuxContainerResources"],[2,"securityContext","LinuxContainerSecurityContext"]],
    LinuxContainerResources: [[1,"cpuPeriod","int64"],[2,"cpuQuota","int64"],[3,"cpuShares","int64"],[4,"memoryLimitInBytes","int64"],[5,"oomScoreAdj","int64"],[6,"cpusetCpus","string"],[7,"cpusetMems","string"],[8,"hugepageLimits","HugepageLimit","list"],[9,"unified","string","map"],[10,"memorySwapLimitInBytes","int64"]],
    LinuxContainerSecurityContext: [[1,"capabilities","Capability"],[2,"privileged","bool"],[3,"namespaceOptions","NamespaceOption"],[4,"selinuxOptions","SELinuxOption"],[5,"runAsUser","Int64Value"],[12,"runAsGroup","Int64Value"],[6,"runAsUsername","string"],[7,"readonlyRootfs","bool"],[8,"supplementalGroups","int64","list"],[17,"supplementalGroupsPolicy","SupplementalGroupsPolicy"],[11,"noNewPrivs","bool"],[13,"maskedPaths","string","list"],[14,"readonlyPaths","string","list"],[15,"seccomp","SecurityProfile"],[16,"apparmor","SecurityProfile"],[9,"apparmorProfile","string"],[10,"seccompProfilePath","string"]],
    LinuxContainerUser: [[1,"uid","int64"],[2,"gid","int64"],[3,"supplementalGroups","int64","list"]],
    LinuxPodSandboxConfig: [[1,"cgroupParent","string"],[2,"securityContext","LinuxSandboxSecurityContext"],[3,"sysctls","string","map"],[4,"overhead","LinuxContainerResources"],[5,"resources","LinuxContainerResources"]],
    LinuxPodSandboxStats: [[1,"cpu","CpuUsage"],[2,"memory","MemoryUsage"],[3,"network","NetworkUsage"],[4,"process","ProcessUsage"],[5,"containers","ContainerStats","list"],[6,"io","IoUsage"]],
    LinuxPodSandboxStatus: [[1,"namespaces","Namespace"]],
    LinuxRuntimeConfiguration: [[1,"cgroupDriver","CgroupDriver"]],
    LinuxSandboxSecurityContext: [[1,"namespaceOptions","NamespaceOption"],[2,"selinuxOptions","SELinuxOption"],[3,"runAsUser","Int64Value"],[8,"runAsGroup","Int64Value"],[4,"readonlyRootfs","bool"],[5,"supplementalGroups","int64","list"],[11,"supplementalGroupsPolicy","SupplementalGroupsPolicy"],[6,"privileged","bool"],[9,"seccomp","SecurityProfile"],[10,"apparmor","SecurityProfile"],[7,"seccompProfilePath","string"]],
    ListContainerStatsRequest: [[1,"filter","ContainerStatsFilter"]],
    ListContainerStatsResponse: [[1,"stats","ContainerStats","list"]],
    ListContainersRequest: [[1,"filter","ContainerFilter"]],
    ListContainersResponse: [[1,"containers","Container","list"]],
    ListImagesRequest: [[1,"filter","ImageFilter"]],
    ListImagesResponse: [[1,"images","Image","list"]],
    ListMetricDescriptorsRequest: [],
    ListMetricDescriptorsResponse: [[1,"descriptors","MetricDescriptor","list"]],
    ListPodSandboxMetricsRequest: [],
    ListPodSandboxMetricsResponse: [[1,"podMetrics","PodSandboxMetrics","list"]],
    ListPodSandboxRequest: [[1,"filter","PodSandboxFilter"]],
    ListPodSandboxResponse: [[1,"items","PodSandbox","list"]],
    ListPodSandboxStatsRequest: [[1,"filter","PodSandboxStatsFilter"]],
    ListPodSandboxStatsResponse: [[1,"stats","PodSandboxStats","list"]],
    MemoryUsage: [[1,"timestamp","int64"],[2,"workingSetBytes","UInt64Value"],[3,"availableBytes","UInt64Value"],[4,"usageBytes","UInt64Value"],[5,"rssBytes","UInt64Value"],[6,"pageFaults","UInt64Value"],[7,"majorPageFaults","UInt64Value"],[8,"psi","PsiStats"]],
    Metric: [[1,"name","string"],[2,"timestamp","int64"],[3,"metricType","MetricType"],[4,"labelValues","string","list"],[5,"value","UInt64Value"]],
    MetricDescriptor: [[1,"name","string"],[2,"help","string"],[3,"labelKeys","string","list"]],
    Mount: [[1,"containerPath","string"],[2,"hostPath","string"],[3,"readonly","bool"],[4,"selinuxRelabel","bool"],[5,"propagation","MountPropagation"],[6,"uidMappings","IDMapping","list"],[7,"gidMappings","IDMapping","list"],[8,"recursiveReadOnly","bool"],[9,"image","ImageSpec"],[10,"imageSubPath","string"]],
    Namespace: [[2,"options","NamespaceOption"]],
    NamespaceOption: [[1,"network","NamespaceMode"],[2,"pid","NamespaceMode"],[3,"ipc","NamespaceMode"],[4,"targetId","string"],[5,"usernsOptions","UserNamespace"]],
    NetworkConfig: [[1,"podCidr","string"]],
    NetworkInterfaceUsage: [[1,"name","string"],[2,"rxBytes","UInt64Value"],[3,"rxErrors","UInt64Value"],[4,"txBytes","UInt64Value"],[5,"txErrors","UInt64Value"]],
    NetworkUsage: [[1,"timestamp","int64"],[2,"defaultInterface","NetworkInterfaceUsage"],[3,"interfaces","NetworkInterfaceUsage","list"]],
    PodIP: [[1,"ip","string"]],
    PodSandbox: [[1,"id","string"],[2,"metadata","PodSandboxMetadata"],[3,"state","PodSandboxState"],[4,"createdAt","int64"],[5,"labels","string","map"],[6,"annotations","string","map"],[7,"runtimeHandler","string"]],
    PodSandboxAttributes: [[1,"id","string"],[2,"metadata","PodSandboxMetadata"],[3,"labels","string","map"],[4,"annotations","string","map"]],
    PodSandboxConfig: [[1,"metadata","PodSandboxMetadata"],[2,"hostname","string"],[3,"logDirectory","string"],[4,"dnsConfig","DNSConfig"],[5,"portMappings","PortMapping","list"],[6,"labels","string","map"],[7,"annotations","string","map"],[8,"linux","LinuxPodSandboxConfig"],[9,"windows","WindowsPodSandboxConfig"]],
    PodSandboxFilter: [[1,"id","string"],[2,"state","PodSandboxStateValue"],[3,"labelSelector","string","map"]],
    PodSandboxMetadata: [[1,"name","string"],[2,"uid","string"],[3,"namespace","string"],[4,"attempt","uint32"]],
    PodSandboxMetrics: [[1,"podSandboxId","string"],[2,"metrics","Metric","list"],[3,"containerMetrics","ContainerMetrics","list"]],
    PodSandboxNetworkStatus: [[1,"ip","string"],[2,"additionalIps","PodIP","list"]],
    PodSandboxStateValue: [[1,"state","PodSandboxState"]],
    PodSandboxStats: [[1,"attributes","PodSandboxAttributes"],[2,"linux","LinuxPodSandboxStats"],[3,"windows","WindowsPodSandboxStats"]],
    PodSandboxStatsFilter: [[1,"id","string"],[2,"labelSelector","string","map"]],
    PodSandboxStatsRequest: [[1,"podSandboxId","string"]],
    PodSandboxStatsResponse: [[1,"stats","PodSandboxStats"]],
    PodSandboxStatus: [[1,"id","string"],[2,"metadata","PodSandboxMetadata"],[3,"state","PodSandboxState"],[4,"createdAt","int64"],[5,"network","PodSandboxNetworkStatus"],[6,"linux","LinuxPodSandboxStatus"],[7,"labels","string","map"],[8,"annotations","string","map"],[9,"runtimeHandler","string"]],
    PodSandboxStatusRequest: [[1,"podSandboxId","string"],[2,"verbose","bool"]],
    PodSandboxStatusResponse: [[1,"status","PodSandboxStatus"],[2,"info","string","map"],[3,"containersStatuses","ContainerStatus","list"],[4,"timestamp","int64"]],
    PortForwardRequest: [[1,"podSandboxId","string"],[2,"port","int32","list"]],
    PortForwardResponse: [[1,"url","string"]],
    PortMapping: [[1,"protocol","Protocol"],[2,"containerPort","int32"],[3,"hostPort","int32"],[4,"hostIp","string"]],
    ProcessUsage: [[1,"timestamp","int64"],[2,"processCount","UInt64Value"]],
    PsiData: [[1,"total","uint64"],[2,"avg10","double"],[3,"avg60","double"],[4,"avg300","double"]],
    PsiStats: [[1,"full","PsiData"],[2,"some","PsiData"]],
    PullImageRequest: [[1,"image","ImageSpec"],[2,"auth","AuthConfig"],[3,"sandboxConfig","PodSandboxConfig"]],
    PullImageResponse: [[1,"imageRef","string"]],
    RemoveContainerRequest: [[1,"containerId","string"]],
    RemoveContainerResponse: [],
    RemoveImageRequest: [[1,"image","ImageSpec"]],
    RemoveImageResponse: [],
    RemovePodSandboxRequest: [[1,"podSandboxId","string"]],
    RemovePodSandboxResponse: [],
    ReopenContainerLogRequest: [[1,"containerId","string"]],
    ReopenContainerLogResponse: [],
    RunPodSandboxRequest: [[1,"config","PodSandboxConfig"],[2,"runtimeHandler","string"]],
    RunPodSandboxResponse: [[1,"podSandboxId","string"]],
    RuntimeCondition: [[1,"type","string"],[2,"status","bool"],[3,"reason","string"],[4,"message","string"]],
    RuntimeConfig: [[1,"networkConfig","NetworkConfig"]],
    RuntimeConfigRequest: [],
    RuntimeConfigResponse: [[1,"linux","LinuxRuntimeConfiguration"]],
    RuntimeFeatures: [[1,"supplementalGroupsPolicy","bool"]],
    RuntimeHandler: [[1,"name","string"],[2,"features","RuntimeHandlerFeatures"]],
    RuntimeHandlerFeatures: [[1,"recursiveReadOnlyMounts","bool"],[2,"userNamespaces","bool"]],
    RuntimeStatus: [[1,"conditions","RuntimeCondition","list"]],
    SELinuxOption: [[1,"user","string"],[2,"role","string"],[3,"type","string"],[4,"level","string"]],
    SecurityProfile: [[1,"profileType","SecurityProfileProfileType"],[2,"localhostRef","string"]],
    StartContainerRequest: [[1,"containerId","string"]],
    StartContainerResponse: [],
    StatusRequest: [[1,"verbose","bool"]],
    StatusResponse: [[1,"status","RuntimeStatus"],[2,"info","string","map"],[3,"runtimeHandlers","RuntimeHandler","list"],[4,"features","RuntimeFeatures"]],
    StopContainerRequest: [[1,"containerId","string"],[2,"timeout","int64"]],
    StopContainerResponse: [],
    StopPodSandboxRequest: [[1,"podSandboxId","string"]],
    StopPodSandboxResponse: [],
    SwapUsage: [[1,"timestamp","int64"],[2,"swapAvailableBytes","UInt64Value"],[3,"swapUsageBytes","UInt64Value"]],
    UInt64Value: [[1,"value","uint64"]],
    UpdateContainerResourcesRequest: [[1,"containerId","string"],[2,"linux","LinuxContainerResources"],[3,"windows","WindowsContainerResources"],[4,"annotations","string","map"]],
    UpdateContainerResourcesResponse: [],
    UpdatePodSandboxResourcesRequest: [[1,"podSandboxId","string"],[2,"overhead","LinuxContainerResources"],[3,"resources","LinuxContainerResources"]],
    UpdatePodSandboxResourcesResponse: [],
    UpdateRuntimeConfigRequest: [[1,"runtimeConfig","RuntimeConfig"]],
    UpdateRuntimeConfigResponse: [],
    UserNamespace: [[1,"mode","NamespaceMode"],[2,"uids","IDMapping","list"],[3,"gids","IDMapping","list"]],
    VersionRequest: [[1,"version","string"]],
    VersionResponse: [[1,"version","string"],[2,"runtimeName","string"],[3,"runtimeVersion","string"],[4,"runtimeApiVersion","string"]],
    WindowsContainerConfig: [[1,"resources","WindowsContainerResources"],[2,"securityContext","WindowsContainerSecurityContext"]],
    WindowsContainerResources: [[1,"cpuShares","int64"],[2,"cpuCount","int64"],[3,"cpuMaximum","int64"],[4,"memoryLimitInBytes","int64"],[5,"rootfsSizeInBytes","int64"],[6,"affinityCpus","WindowsCpuGroupAffinity","list"]],
    WindowsContainerSecurityContext: [[1,"runAsUsername","string"],[2,"credentialSpec","string"],[3,"hostProcess","bool"]],
    WindowsContainerStats: [[1,"attributes","ContainerAttributes"],[2,"cpu","WindowsCpuUsage"],[3,"memory","WindowsMemoryUsage"],[4,"writableLayer","WindowsFilesystemUsage"]],
    WindowsCpuGroupAffinity: [[1,"cpuMask","uint64"],[2,"cpuGroup","uint32"]],
    WindowsCpuUsage: [[1,"timestamp","int64"],[2,"usageCoreNanoSeconds","UInt64Value"],[3,"usageNanoCores","UInt64Value"]],
    WindowsFilesystemUsage: [[1,"timestamp","int64"],[2,"fsId","FilesystemIdentifier"],[3,"usedBytes","UInt64Value"]],
    WindowsMemoryUsage: [[1,"timestamp","int64"],[2,"workingSetBytes","UInt64Value"],[3,"availableBytes","UInt64Value"],[4,"pageFaults","UInt64Value"],[5,"commitMemoryBytes","UInt64Value"]],
    WindowsNamespaceOption: [[1,"network","NamespaceMode"]],
    WindowsNetworkInterfaceUsage: [[1,"name","string"],[2,"rxBytes","UInt64Value"],[3,"rxPacketsDropped","UInt64Value"],[4,"txBytes","UInt64Value"],[5,"txPacketsDropped","UInt64Value"]],
    WindowsNetworkUsage: [[1,"timestamp","int64"],[2,"defaultInterface","WindowsNetworkInterfaceUsage"],[3,"interfaces","WindowsNetworkInterfaceUsage","list"]],
    WindowsPodSandboxConfig: [[1,"securityContext","WindowsSandboxSecurityContext"]],
    WindowsPodSandboxStats: [[1,"cpu","WindowsCpuUsage"],[2,"memory","WindowsMemoryUsage"],[3,"network","WindowsNetworkUsage"],[4,"process","WindowsProcessUsage"],[5,"containers","WindowsContainerStats","list"]],
    WindowsProcessUsage: [[1,"timestamp","int64"],[2,"processCount","UInt64Value"]],
    WindowsSandboxSecurityContext: [[1,"runAsUsername","string"],[2,"credentialSpec","string"],[3,"hostProcess","bool"],[4,"namespaceOptions","WindowsNamespaceOption"]],
  },
  enums: {
    CgroupDriver: {"SYSTEMD":0,"CGROUPFS":1},
    ContainerEventType: {"CONTAINER_CREATED_EVENT":0,"CONTAINER_STARTED_EVENT":1,"CONTAINER_STOPPED_EVENT":2,"CONTAINER_DELETED_EVENT":3},
    ContainerState: {"CONTAINER_CREATED":0,"CONTAINER_RUNNING":1,"CONTAINER_EXITED":2,"CONTAINER_UNKNOWN":3},
    MetricType: {"COUNTER":0,"GAUGE":1},
    MountPropagation: {"PROPAGATION_PRIVATE":0,"PROPAGATION_HOST_TO_CONTAINER":1,"PROPAGATION_BIDIRECTIONAL":2},
    NamespaceMode: {"POD":0,"CONTAINER":1,"NODE":2,"TARGET":3},
    PodSandboxState: {"SANDBOX_READY":0,"SANDBOX_NOTREADY":1},
    Protocol: {"TCP":0,"UDP":1,"SCTP":2},
    SecurityProfileProfileType: {"RuntimeDefault":0,"Unconfined":1,"Localhost":2},
    Signal: {"RUNTIME_DEFAULT":0,"SIGABRT":1,"SIGALRM":2,"SIGBUS":3,"SIGCHLD":4,"SIGCLD":5,"SIGCONT":6,"SIGFPE":7,"SIGHUP":8,"SIGILL":9,"SIGINT":10,"SIGIO":11,"SIGIOT":12,"SIGKILL":13,"SIGPIPE":14,"SIGPOLL":15,"SIGPROF":16,"SIGPWR":17,"SIGQUIT":18,"SIGSEGV":19,"SIGSTKFLT":20,"SIGSTOP":21,"SIGSYS":22,"SIGTERM":23,"SIGTRAP":24,"SIGTSTP":25,"SIGTTIN":26,"SIGTTOU":27,"SIGURG":28,"SIGUSR1":29,"SIGUSR2":30,"SIGVTALRM":31,"SIGWINCH":32,"SIGXCPU":33,"SIGXFSZ":34,"SIGRTMIN":35,"SIGRTMINPLUS1":36,"SIGRTMINPLUS2":37,"SIGRTMINPLUS3":38,"SIGRTMINPLUS4":39,"SIGRTMINPLUS5":40,"SIGRTMINPLUS6":41,"SIGRTMINPLUS7":42,"SIGRTMINPLUS8":43,"SIGRTMINPLUS9":44,"SIGRTMINPLUS10":45,"SIGRTMINPLUS11":46,"SIGRTMINPLUS12":47,"SIGRTMINPLUS13":48,"SIGRTMINPLUS14":49,"SIGRTMINPLUS15":50,"SIGRTMAXMINUS14":51,"SIGRTMAXMINUS13":52,"SIGRTMAXMINUS12":53,"SIGRTMAXMINUS11":54,"SIGRTMAXMINUS10":55,"SIGRTMAXMINUS9":56,"SIGRTMAXMINUS8":57,"SIGRTMAXMINUS7":58,"SIGRTMAXMINUS6":59,"SIGRTMAXMINUS5":60,"SIGRTMAXMINUS4":61,"SIGRTMAXMINUS3":62,"SIGRTMAXMINUS2":63,"SIGRTMAXMINUS1":64,"SIGRTMAX":65},
    SupplementalGroupsPolicy: {"Merge":0,"Strict":1},
  },
};

export interface RuntimeService {
  attach: grpc.Rpc<"unary", AttachRequest, AttachResponse>;
  checkpointContainer: grpc.Rpc<"unary", CheckpointContainerRequest, CheckpointContainerResponse>;
  containerStats: grpc.Rpc<"unary", ContainerStatsRequest, ContainerStatsResponse>;
  containerStatus: grpc.Rpc<"unary", ContainerStatusRequest, ContainerStatusResponse>;
  createContainer: grpc.Rpc<"unary", CreateContainerRequest, CreateContainerResponse>;
  exec: grpc.Rpc<"unary", ExecRequest, ExecResponse>;
  execSync: grpc.Rpc<"unary", ExecSyncRequest, ExecSyncResponse>;
  getContainerEvents: grpc.Rpc<"serverStream", GetEventsRequest, ContainerEventResponse>;
  listContainerStats: grpc.Rpc<"unary", ListContainerStatsRequest, ListContainerStatsResponse>;
  listContainers: grpc.Rpc<"unary", ListContainersRequest, ListContainersResponse>;
  listMetricDescriptors: grpc.Rpc<"unary", ListMetricDescriptorsRequest, ListMetricDescriptorsResponse>;
  listPodSandbox: grpc.Rpc<"unary", ListPodSandboxRequest, ListPodSandboxResponse>;
  listPodSandboxMetrics: grpc.Rpc<"unary", ListPodSandboxMetricsRequest, ListPodSandboxMetricsResponse>;
  listPodSandboxStats: grpc.Rpc<"unary", ListPodSandboxStatsRequest, ListPodSandboxStatsResponse>;
  podSandboxStats: grpc.Rpc<"unary", PodSandboxStatsRequest, PodSandboxStatsResponse>;
  podSandboxStatus: grpc.Rpc<"unary", PodSandboxStatusRequest, PodSandboxStatusResponse>;
  portForward: grpc.Rpc<"unary", PortForwardRequest, PortForwardResponse>;
  removeContainer: grpc.Rpc<"unary", RemoveContainerRequest, RemoveContainerResponse>;
  removePodSandbox: grpc.Rpc<"unary", RemovePodSandboxRequest, RemovePodSandboxResponse>;
  reopenContainerLog: grpc.Rpc<"unary", ReopenContainerLogRequest, ReopenContainerLogResponse>;
  runPodSandbox: grpc.Rpc<"unary", RunPodSandboxRequest, RunPodSandboxResponse>;
  runtimeConfig: grpc.Rpc<"unary", RuntimeConfigRequest, RuntimeConfigResponse>;
  startContainer: grpc.Rpc<"unary", StartContainerRequest, StartContainerResponse>;
  status: grpc.Rpc<"unary", StatusRequest, StatusResponse>;
  stopContainer: grpc.Rpc<"unary", StopContainerRequest, StopContainerResponse>;
  stopPodSandbox: grpc.Rpc<"unary", StopPodSandboxRequest, StopPodSandboxResponse>;
  updateContainerResources: grpc.Rpc<"unary", UpdateContainerResourcesRequest, UpdateContainerResourcesResponse>;
  updatePodSandboxResources: grpc.Rpc<"unary", UpdatePodSandboxResourcesRequest, UpdatePodSandboxResourcesResponse>;
  updateRuntimeConfig: grpc.Rpc<"unary", UpdateRuntimeConfigRequest, UpdateRuntimeConfigResponse>;
  version: grpc.Rpc<"unary", VersionRequest, VersionResponse>;
}

export const RUNTIME_SERVICE: grpc.Service<RuntimeService> = {
  schema: SCHEMA,
  methods: {
    attach: {"path":"/runtime.v1.RuntimeService/Attach","request":"AttachRequest","response":"AttachResponse","kind":"unary"},
    checkpointContainer: {"path":"/runtime.v1.RuntimeService/CheckpointContainer","request":"CheckpointContainerRequest","response":"CheckpointContainerResponse","kind":"unary"},
    containerStats: {"path":"/runtime.v1.RuntimeService/ContainerStats","request":"ContainerStatsRequest","response":"ContainerStatsResponse","kind":"unary"},
    containerStatus: {"path":"/runtime.v1.RuntimeService/ContainerStatus","request":"ContainerStatusRequest","response":"ContainerStatusResponse","kind":"unary"},
    createContainer: {"path":"/runtime.v1.RuntimeService/CreateContainer","request":"CreateContainerRequest","response":"CreateContainerResponse","kind":"unary"},
    exec: {"path":"/runtime.v1.RuntimeService/Exec","request":"ExecRequest","response":"ExecResponse","kind":"unary"},
    execSync: {"path":"/runtime.v1.RuntimeService/ExecSync","request":"ExecSyncRequest","response":"ExecSyncResponse","kind":"unary"},
    getContainerEvents: {"path":"/runtime.v1.RuntimeService/GetContainerEvents","request":"GetEventsRequest","response":"ContainerEventResponse","kind":"serverStream"},
    listContainerStats: {"path":"/runtime.v1.RuntimeService/ListContainerStats","request":"ListContainerStatsRequest","response":"ListContainerStatsResponse","kind":"unary"},
    listContainers: {"path":"/runtime.v1.RuntimeService/ListContainers","request":"ListContainersRequest","response":"ListContainersResponse","kind":"unary"},
    listMetricDescriptors: {"path":"/runtime.v1.RuntimeService/ListMetricDescriptors","request":"ListMetricDescriptorsRequest","response":"ListMetricDescriptorsResponse","kind":"unary"},
    listPodSandbox: {"path":"/runtime.v1.RuntimeService/ListPodSandbox","request":"ListPodSandboxRequest","response":"ListPodSandboxResponse","kind":"unary"},
    listPodSandboxMetrics: {"path":"/runtime.v1.RuntimeService/ListPodSandboxMetrics","request":"ListPodSandboxMetricsRequest","response":"ListPodSandboxMetricsResponse","kind":"unary"},
    listPodSandboxStats: {"path":"/runtime.v1.RuntimeService/ListPodSandboxStats","request":"ListPodSandboxStatsRequest","response":"ListPodSandboxStatsResponse","kind":"unary"},
    podSandboxStats: {"path":"/runtime.v1.RuntimeService/PodSandboxStats","request":"PodSandboxStatsRequest","response":"PodSandboxStatsResponse","kind":"unary"},
    podSandboxStatus: {"path":"/runtime.v1.RuntimeService/PodSandboxStatus","request":"PodSandboxStatusRequest","response":"PodSandboxStatusResponse","kind":"unary"},
    portForward: {"path":"/runtime.v1.RuntimeService/PortForward","request":"PortForwardRequest","response":"PortForwardResponse","kind":"unary"},
    removeContainer: {"path":"/runtime.v1.RuntimeService/RemoveContainer","request":"RemoveContainerRequest","response":"RemoveContainerResponse","kind":"unary"},
    removePodSandbox: {"path":"/runtime.v1.RuntimeService/RemovePodSandbox","request":"RemovePodSandboxRequest","response":"RemovePodSandboxResponse","kind":"unary"},
    reopenContainerLog: {"path":"/runtime.v1.RuntimeService/ReopenContainerLog","request":"ReopenContainerLogRequest","response":"ReopenContainerLogResponse","kind":"unary"},
    runPodSandbox: {"path":"/runtime.v1.RuntimeService/RunPodSandbox","request":"RunPodSandboxRequest","response":"RunPodSandboxResponse","kind":"unary"},
    runtimeConfig: {"path":"/runtime.v1.RuntimeService/RuntimeConfig","request":"RuntimeConfigRequest","response":"RuntimeConfigResponse","kind":"unary"},
    startContainer: {"path":"/runtime.v1.RuntimeService/StartContainer","request":"StartContainerRequest","response":"StartContainerResponse","kind":"unary"},
    status: {"path":"/runtime.v1.RuntimeService/Status","request":"StatusRequest","response":"StatusResponse","kind":"unary"},
    stopContainer: {"path":"/runtime.v1.RuntimeService/StopContainer","request":"StopContainerRequest","response":"StopContainerResponse","kind":"unary"},
    stopPodSandbox: {"path":"/runtime.v1.RuntimeService/StopPodSandbox","request":"StopPodSandboxRequest","response":"StopPodSandboxResponse","kind":"unary"},
    updateContainerResources: {"path":"/runtime.v1.RuntimeService/UpdateContainerResources","request":"UpdateContainerResourcesRequest","response":"UpdateContainerResourcesResponse","kind":"unary"},
    updatePodSandboxResources: {"path":"/runtime.v1.RuntimeService/UpdatePodSandboxResources","request":"UpdatePodSandboxResourcesRequest","response":"UpdatePodSandboxResourcesResponse","kind":"unary"},
    updateRuntimeConfig: {"path":"/runtime.v1.RuntimeService/UpdateRuntimeConfig","request":"UpdateRuntimeConfigRequest","response":"UpdateRuntimeConfigResponse","kind":"unary"},
    version: {"path":"/runtime.v1.RuntimeService/Version","request":"VersionRequest","response":"VersionResponse","kind":"unary"},
  },
};

export interface ImageService {
  imageFsInfo: grpc.Rpc<"unary", ImageFsInfoRequest, ImageFsInfoResponse>;
  imageStatus: grpc.Rpc<"unary", ImageStatusRequest, ImageStatusResponse>;
  listImages: grpc.Rpc<"unary", ListImagesRequest, ListImagesResponse>;
  pullImage: grpc.Rpc<"unary", PullImageRequest, PullImageResponse>;
  removeImage: grpc.Rpc<"unary", RemoveImageRequest, RemoveImageResponse>;
}

export const IMAGE_SERVICE: grpc.Service<ImageService> = {
  schema: SCHEMA,
  methods: {
    imageFsInfo: {"path":"/runtime.v1.ImageService/ImageFsInfo","request":"ImageFsInfoRequest","response":"ImageFsInfoResponse","kind":"unary"},
    imageStatus: {"path":"/runtime.v1.ImageService/ImageStatus","request":"ImageStatusRequest","response":"ImageStatusResponse","kind":"unary"},
    listImages: {"path":"/runtime.v1.ImageService/ListImages","request":"ListImagesRequest","response":"ListImagesResponse","kind":"unary"},
    pullImage: {"path":"/runtime.v1.ImageService/PullImage","request":"PullImageRequest","response":"PullImageResponse","kind":"unary"},
    removeImage: {"path":"/runtime.v1.ImageService/RemoveImage","request":"RemoveImageRequest","response":"RemoveImageResponse","kind":"unary"},
  },
};
