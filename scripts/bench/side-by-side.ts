export type Run<T> = (settled: () => Promise<void>) => Promise<T>;

/** Lets each run set itself up in turn. After the last has, and `settle` is over, all go on at once. */
export async function sideBySide<T>(runs: readonly Run<T>[], settle: () => Promise<unknown>): Promise<T[]> {
  const start = Promise.withResolvers<void>();
  start.promise.catch(() => {});
  const results: Promise<T>[] = [];
  try {
    for (const run of runs) {
      const setUp = Promise.withResolvers<void>();
      const result = run(() => {
        setUp.resolve();
        return start.promise;
      });
      results.push(result);
      await Promise.race([setUp.promise, result]);
    }
    await settle();
    start.resolve();
  } catch (error) {
    start.reject(error);
  }
  // Each removes its hosts as it ends.
  await Promise.allSettled(results);
  return await Promise.all(results);
}
