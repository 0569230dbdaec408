/** How long a boot or a start of proa may take under emulation. A busy machine makes them ten times slower. */
export const EMULATED_WAIT_SECONDS = Math.max(280, Number(process.env.PROA_TEST_WAIT_SECONDS ?? 0));
