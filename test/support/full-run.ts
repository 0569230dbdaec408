/** Whether long tests, and those against upstream, run too: `scripts/test.sh --full`. */
export const fullRun = process.env.PROA_TEST_FULL === "1";
