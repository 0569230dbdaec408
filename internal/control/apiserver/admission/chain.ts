import type { AdmissionPlugin, AdmissionRequest } from "./plugin.ts";

/** Runs the plugins in order. The first refusal ends the request. */
export class AdmissionChain {
  #plugins: readonly AdmissionPlugin[];

  constructor(plugins: readonly AdmissionPlugin[]) {
    this.#plugins = plugins;
  }

  mutate(request: AdmissionRequest): Promise<void> {
    return mutate(this.#plugins, request);
  }

  async validate(request: AdmissionRequest): Promise<void> {
    for (const plugin of this.#plugins) {
      const pending = plugin.validate?.(request);
      if (pending !== undefined) await pending;
    }
  }

  /** For the server's start, before it takes requests: a webhook's pod cannot run until the server does. */
  async withoutConfigured(work: () => Promise<void>): Promise<void> {
    const all = this.#plugins;
    this.#plugins = all.filter(({ isConfigured }) => !isConfigured);
    try {
      await work();
    } finally {
      this.#plugins = all;
    }
  }
}

async function mutate(plugins: readonly AdmissionPlugin[], request: AdmissionRequest): Promise<void> {
  for (const plugin of plugins) {
    const pending = plugin.mutate?.(request, () => mutate(plugins.slice(0, plugins.indexOf(plugin)), request));
    if (pending !== undefined) await pending;
  }
}
