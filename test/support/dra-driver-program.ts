// A DRA driver for tests: VERSION KUBECONFIG. It gives each device that a claim was allocated a CDI specification.
import { appendFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { RESOURCE_CLAIMS } from "../../internal/api/generated/resource-v1.ts";
import { connect } from "../../internal/client/http/connect.ts";
import { DRA_PLUGIN } from "../../internal/grpc/generated/dra.ts";
import { serveDriver } from "./plugin-registrar.ts";

const [version, kubeconfig] = process.argv.slice(2);
const KIND = "proa.test/card";
const client = await connect(kubeconfig, { userAgent: "cards" });
const specPath = (uid) => `/var/run/cdi/card-${uid}.json`;
const note = (line) => appendFileSync("/var/lib/tests/dra-calls", `${line}\n`);

async function prepare({ namespace, name, uid }) {
  const { results } = (await client.get(RESOURCE_CLAIMS, { namespace, name })).status.allocation.devices;
  const devices = results.map(({ device }) => ({
    name: `${uid}-${device}`,
    containerEdits: { deviceNodes: [{ path: `/dev/${device}`, hostPath: "/dev/zero" }] },
  }));
  mkdirSync("/var/run/cdi", { recursive: true });
  writeFileSync(specPath(uid), JSON.stringify({ cdiVersion: "0.5.0", kind: KIND, devices }));
  note(`prepare ${name} ${results.map(({ device }) => device)}`);
  return {
    devices: results.map(({ request, pool, device }) => ({
      requestNames: [request],
      poolName: pool,
      deviceName: device,
      cdiDeviceIds: [`${KIND}=${uid}-${device}`],
    })),
  };
}

async function unprepare({ name, uid }) {
  rmSync(specPath(uid), { force: true });
  note(`unprepare ${name}`);
  return {};
}

const forEach =
  (work) =>
  async ({ claims }) => ({
    claims: Object.fromEntries(await Promise.all(claims.map(async (claim) => [claim.uid, await work(claim)]))),
  });

for (const method of Object.values(DRA_PLUGIN.methods)) method.path = method.path.replace(".v1.", `.${version}.`);
await serveDriver(
  { type: "DRAPlugin", name: "cards.proa.test", supportedVersions: [`${version}.DRAPlugin`] },
  DRA_PLUGIN,
  {
    nodePrepareResources: forEach(prepare),
    nodeUnprepareResources: forEach(unprepare),
  },
);
