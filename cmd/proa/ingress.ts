import { createRequire } from "node:module";
import { compileFunction } from "node:vm";
import { Command } from "commander";
import { readAsset } from "../../internal/assets/assets.ts";
import { OperatorError } from "../../internal/errors/operator-error.ts";

/** The agent starts this. */
export function ingressCommand(): Command {
  return new Command("ingress").action(async () => {
    if (process.env.PROA_INGRESS_SOCKET === undefined) {
      throw new OperatorError("the ingress is not started by hand", {
        fix: "create an Ingress, and each node starts it",
      });
    }
    const script = readAsset("ingress.cjs").toString("latin1");
    compileFunction(script, ["require"], { filename: "ingress.cjs" })(createRequire(process.execPath));
    // It ends the process itself.
    await new Promise(() => {});
  });
}
