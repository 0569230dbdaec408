const waiting: (() => void)[] = [];

/**
 * Pauses long work until the event loop has gone round. Each round lets one waiter go on, so however many long
 * requests are under way, a short one waits for a single piece of them at each of its steps.
 */
export function loopTurn(): Promise<void> {
  return new Promise((resolve) => {
    if (waiting.push(resolve) === 1) setImmediate(releaseOne);
  });
}

function releaseOne(): void {
  waiting.shift()?.();
  if (waiting.length > 0) setImmediate(releaseOne);
}
