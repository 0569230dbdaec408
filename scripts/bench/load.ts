export async function inParallel(count: number, work: (index: number) => Promise<unknown>): Promise<void> {
  let next = 0;
  const worker = async (): Promise<void> => {
    while (next < count) await work(next++);
  };
  await Promise.all(Array.from({ length: 16 }, worker));
}

/** Has each client call without pause for this long, and counts the calls. */
export async function repeatFor<Client>(
  seconds: number,
  clients: readonly Client[],
  call: (client: Client, serial: number) => Promise<unknown>,
): Promise<{ count: number; seconds: number }> {
  const startMs = performance.now();
  let count = 0;
  const repeat = async (client: Client): Promise<void> => {
    while (performance.now() < startMs + seconds * 1000) await call(client, count++);
  };
  await Promise.all(clients.map(repeat));
  return { count, seconds: (performance.now() - startMs) / 1000 };
}

export async function timeMs(work: () => Promise<unknown>): Promise<number> {
  const startMs = performance.now();
  await work();
  return performance.now() - startMs;
}

export function quantile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)] ?? Number.NaN;
}
