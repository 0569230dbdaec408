import { setTimeout } from "node:timers/promises";
import { hasReason } from "../../internal/api/status.ts";
import { httpClients } from "./http-clients.ts";
import { intercepted } from "./scenario-controllers.ts";

/** A server to kill and start again, with a client that repeats what a kill cuts off. `onEvent` sees its watches. */
export async function killable(proa, onEvent) {
  const { client: direct } = httpClients(await proa.connect());
  const around = async (method, args, call) => {
    const [resource, options, deliver] = args;
    for (let isRepeat = false; ; isRepeat = true) {
      await server.restarting;
      const killsBefore = server.kills;
      try {
        return await (method === "watch"
          ? call(resource, options, (event) => [deliver(event), onEvent(resource, event)])
          : call(...args));
      } catch (error) {
        // A write whose answer was lost may be done already.
        if (isRepeat && hasReason(error, { create: "AlreadyExists", delete: "NotFound" }[method])) return undefined;
        if (server.kills === killsBefore || method === "watch") throw error;
      }
    }
  };
  const server = {
    client: intercepted(() => direct, around)(),
    kills: 0,
    isDown: false,
    restarting: Promise.resolve(),
    kill(afterMs = 0) {
      server.kills++;
      server.isDown = true;
      server.restarting = (async () => {
        await setTimeout(afterMs);
        await proa.kill();
        await proa.start();
        server.isDown = false;
      })();
      return server.restarting;
    },
  };
  return server;
}
