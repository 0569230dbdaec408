import { toolPath } from "./tools.ts";

export const PROA_TLS = "/var/lib/proa/server/tls";

/** Writes a kubeconfig on proa's host for a subject such as `/O=system:nodes/CN=system:node:a`, and returns its path. */
export async function writeKubeconfigFor(proa, name, subject) {
  const script = `
    openssl req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout "$1.key" -subj "$3" |
      openssl x509 -req -CA ${PROA_TLS}/client-ca.crt -CAkey ${PROA_TLS}/client-ca.key -out "$1.crt"
    cp ${proa.kubeconfigPath} "$1.conf"
    "$2" --kubeconfig="$1.conf" config set-credentials "$1" --client-certificate="$1.crt" --client-key="$1.key" --embed-certs
    "$2" --kubeconfig="$1.conf" config set-context --current --user="$1"`;
  await proa.host.run("sh", ["-ec", script, "sh", name, toolPath("kubectl"), subject], { cwd: "/var/lib" });
  return `/var/lib/${name}.conf`;
}
