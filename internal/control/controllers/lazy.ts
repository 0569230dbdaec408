import type { KubeObject, Resource } from "../../api/object.ts";
import { runAll } from "../../lifecycle/run.ts";
import type { Controller, ControllerContext } from "./context.ts";

/** Resolves once a controller is needed. */
export type Need = (context: ControllerContext, signal: AbortSignal) => Promise<void>;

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

/** As `onFirst`, for whichever need comes first. */
export function onAny(needs: readonly Need[], load: () => Promise<Controller>): Controller {
  return async (context, signal) => {
    await Promise.race(needs.map((need) => need(context, signal)));
    await (await load())(context, signal);
  };
}

/** Unlike the test of `onFirst`, this one sees whole objects, at the price of an informer once the kind has any. */
export function first<T extends KubeObject>(resource: Resource<T>, isWanted?: (object: T) => boolean): Need {
  return async ({ inventory, informers }, signal) => {
    await inventory.untilAny(resource, signal);
    if (isWanted) await informers.of(resource).until(isWanted, signal);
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
