const mounted = { fsType: "ext4", readOnly: true };
const monitors = ["192.0.2.1:6789"];

/** The sources that a pod's volume and a PersistentVolume share. They differ in how they name a secret. */
export function disksWith(secretRef: object) {
  return {
    hostPath: { path: "/data", type: "Directory" },
    nfs: { server: "files", path: "/data", readOnly: true },
    gcePersistentDisk: { pdName: "disk", partition: 1, ...mounted },
    awsElasticBlockStore: { volumeID: "disk", partition: 1, ...mounted },
    iscsi: {
      targetPortal: "192.0.2.1",
      iqn: "iqn.2001-04.com.example:disk",
      lun: 1,
      iscsiInterface: "tcp",
      portals: ["192.0.2.2"],
      chapAuthDiscovery: true,
      chapAuthSession: true,
      initiatorName: "eui.0123456789abcdef",
      secretRef,
      ...mounted,
    },
    glusterfs: { endpoints: "gluster", path: "data", readOnly: true },
    rbd: { monitors, image: "disk", pool: "pool", user: "me", keyring: "/keys", secretRef, ...mounted },
    flexVolume: { driver: "example/flex", options: { size: "1" }, secretRef, ...mounted },
    cinder: { volumeID: "disk", secretRef, ...mounted },
    cephfs: { monitors, path: "/data", user: "me", secretFile: "/keys", secretRef, readOnly: true },
    flocker: { datasetName: "data" },
    fc: { targetWWNs: ["500a0981"], lun: 1, ...mounted },
    azureFile: { secretName: "keys", shareName: "data", readOnly: true },
    vsphereVolume: { volumePath: "disk", fsType: "ext4", storagePolicyName: "fast", storagePolicyID: "1" },
    quobyte: { registry: "files:7861", volume: "data", user: "me", group: "us", tenant: "ours", readOnly: true },
    azureDisk: { diskName: "disk", diskURI: "/subscriptions/1", cachingMode: "None", kind: "Managed", ...mounted },
    photonPersistentDisk: { pdID: "disk", fsType: "ext4" },
    portworxVolume: { volumeID: "disk", ...mounted },
    scaleIO: {
      gateway: "files",
      system: "one",
      sslEnabled: true,
      protectionDomain: "ours",
      storagePool: "pool",
      storageMode: "ThickProvisioned",
      volumeName: "disk",
      secretRef,
      ...mounted,
    },
    storageos: { volumeName: "disk", volumeNamespace: "ours", secretRef, ...mounted },
  };
}
