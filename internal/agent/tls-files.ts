import { readFile } from "node:fs/promises";
import { createSecureContext } from "node:tls";
import { KUBELET_FLAG, type KubeletSettings } from "../config/kubelet-arguments.ts";
import { messageOf } from "../errors/inspect.ts";
import { OperatorError } from "../errors/operator-error.ts";
import { parseCertificates } from "../pki/credential.ts";
import type { ClusterAccess } from "./config.ts";

/** What the operator has given for the kubelet's port, in place of the cluster's own. */
export async function readTlsFiles(settings: KubeletSettings): Promise<Partial<ClusterAccess["tls"]>> {
  const paths = { cert: settings.tlsCertFile, key: settings.tlsKeyFile, clientCa: settings.clientCaFile };
  const files: Partial<ClusterAccess["tls"]> = {};
  try {
    for (const name of ["cert", "key", "clientCa"] as const) {
      if (paths[name] !== undefined) files[name] = await readFile(paths[name], "utf8");
    }
    if (files.cert !== undefined) createSecureContext(files);
    if (files.clientCa !== undefined && parseCertificates(files.clientCa).length === 0) {
      throw new Error(`${paths.clientCa} holds no certificate`);
    }
    return files.cert === undefined ? files : { ...files, follow: undefined };
  } catch (cause) {
    throw new OperatorError(`cannot use the kubelet's certificates: ${messageOf(cause)}`, {
      fix: `give PEM files in ${KUBELET_FLAG} tls-cert-file, tls-private-key-file and client-ca-file`,
      cause,
    });
  }
}
