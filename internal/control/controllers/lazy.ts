import type { KubeObject, Resource } from "../../api/object.ts";
import { runAll } from "../../lifecycle/run.ts";
import type { Controller } from "./context.ts";

/** A controller that costs no code, informer or timer until the cluster has an object for it. */
export function onFirst(
  resource: Resource<unknown>,
  load: () => Promise<Controller>,
  isWanted?: (object: KubeObject) => boolean,
): Controller {
  return async (context, signal) => {
    await context.inventory.untilAny(resource, signal, isWanted);
    await (await load())(context, signal);
  };
}

/** Several loops under one name. */
export function together(...controllers: Controller[]): Controller {
  return (context, signal) =>
    runAll(
      controllers.map((controller) => (running) => controller(context, running)),
      signal,
    );
}
