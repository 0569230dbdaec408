import { Command } from "commander";
import { KUBERNETES_VERSION } from "../../internal/api/version.ts";
import { OperatorError } from "../../internal/errors/operator-error.ts";
import { nameProcess } from "../../internal/lifecycle/process-name.ts";
import { agentCommand } from "./agent.ts";
import { certificateCommand } from "./certificate.ts";
import { checkConfigCommand } from "./check-config.ts";
import { addCompletion } from "./completion.ts";
import { etcdSnapshotCommand } from "./etcd-snapshot.ts";
import { hostToolCommands } from "./host-tools.ts";
import { ingressCommand } from "./ingress.ts";
import { migrateCommand } from "./migrate.ts";
import { sandboxCommand } from "./sandbox.ts";
import { secretsEncryptCommand } from "./secrets-encrypt.ts";
import { serverCommand } from "./server.ts";
import { statusCommand } from "./status.ts";
import { stopCommand } from "./stop.ts";
import { storeCommand } from "./store.ts";
import { tokenCommand } from "./token.ts";
import { dataDirectoryCommand, uninstallCommand } from "./uninstall.ts";

nameProcess("proa");

const program = new Command("proa")
  .description("Kubernetes in one executable")
  .version(`proa version ${KUBERNETES_VERSION.gitVersion}`, "-v, --version", "print the version")
  .enablePositionalOptions()
  .addCommand(serverCommand())
  .addCommand(agentCommand())
  .addCommand(sandboxCommand())
  .addCommand(stopCommand())
  .addCommand(uninstallCommand())
  .addCommand(dataDirectoryCommand(), { hidden: true })
  .addCommand(statusCommand())
  .addCommand(checkConfigCommand())
  .addCommand(storeCommand())
  .addCommand(tokenCommand())
  .addCommand(certificateCommand())
  .addCommand(secretsEncryptCommand())
  .addCommand(etcdSnapshotCommand())
  .addCommand(migrateCommand())
  .addCommand(ingressCommand(), { hidden: true });

for (const command of hostToolCommands()) program.addCommand(command);
addCompletion(program);

// A log that nobody reads any more, as after a closed terminal, must not end the cluster.
process.stderr.on("error", () => {});

program.parseAsync().then(
  () => process.exit(0),
  (error: unknown) => {
    const text = error instanceof OperatorError ? error.message : error instanceof Error ? error.stack : String(error);
    process.stderr.write(`error: ${text}\n`, () => process.exit(1));
  },
);
