/** On each test's namespace, with its name. */
export const OWNER_LABEL = "conformance.proa.test/trial";
