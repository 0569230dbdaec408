import * as storage from "../../../internal/api/generated/storage-v1.ts";
import {
  annotated,
  create,
  crossed,
  inSpec,
  inStatus,
  showTable,
  tryCreates,
  tryPatches,
} from "../support/variants.ts";

const driver = "disk.example.com";
const mapOf = (length) => Object.fromEntries(Array.from({ length }, (_, index) => [`key-${index}`, ""]));
const MAPS = [mapOf(512), mapOf(513), ...[0, 1].map((over) => ({ a: "x".repeat(256 * 1024 - 1 + over) }))];
const briefly = { label: "large", mask: (outcome) => outcome.code < 300 && delete outcome.body };

export const scripts = {
  async "a storage class's parameters, topologies and row"(api) {
    const term = (...pairs) => ({ matchLabelExpressions: pairs.map(([key, ...values]) => ({ key, values })) });
    const allowedTopologies = [
      [term(["a", "1", "2"], ["b", "1"]), term(["b", "1"], ["a", "2", "1"])],
      [term(["a", "1"]), term(["a", "1"], ["b", "1"])],
      [term(["a", "1"], ["a", "2"]), term(["a", "2"])],
    ];
    await tryCreates(api, storage.STORAGE_CLASSES, { provisioner: driver }, crossed({ allowedTopologies }));
    await tryCreates(api, storage.STORAGE_CLASSES, { provisioner: driver }, crossed({ parameters: MAPS }), briefly);
    await tryCreates(
      api,
      storage.VOLUME_ATTRIBUTES_CLASSES,
      { driverName: driver },
      crossed({ parameters: MAPS }),
      briefly,
    );
    const marked = annotated({ "storageclass.beta.kubernetes.io/is-default-class": "true" });
    const path = await create(api, storage.STORAGE_CLASSES, "marked", { ...marked, provisioner: driver });
    await showTable(api, path);
    await api.delete(path);
  },

  async "the limits of drivers and attachments"(api) {
    const tokenRequests = [599, 600, 2 ** 32, 2 ** 32 + 1].map((expirationSeconds) => [
      { audience: "a", expirationSeconds },
    ]);
    await tryCreates(api, storage.CSI_DRIVERS, {}, crossed({ spec: crossed({ tokenRequests }) }));
    const drivers = [192, 193, 256, 257].map((length) => [{ name: driver, nodeID: "x".repeat(length) }]);
    await tryCreates(api, storage.CSI_NODES, {}, crossed({ spec: crossed({ drivers }) }));
    const node = await create(api, storage.CSI_NODES, "limited", inSpec({ drivers: [{ name: "other", nodeID: "a" }] }));
    await tryPatches(api, node, crossed({ spec: crossed({ drivers }) }));
    const spec = { attacher: driver, nodeName: "node-1", source: { persistentVolumeName: "disk-1" } };
    const attachment = await create(api, storage.VOLUME_ATTACHMENTS, "limited", { spec });
    const errors = [1024, 1025].map((length) => ({ attachError: { message: "x".repeat(length) } }));
    await tryPatches(
      api,
      `${attachment}/status`,
      [...errors, ...crossed({ attachmentMetadata: MAPS.slice(2) })].map(inStatus),
      briefly,
    );
    for (const path of [node, attachment]) await api.delete(path);
  },
};
