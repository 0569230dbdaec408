export const DRIVER = "loop.proa.test";
export const ZONE_KEY = `${DRIVER}/zone`;
/** On each host: the driver's program, the devices that are attached, its list of calls, and what steers it. */
export const FOLDER = "/var/lib/tests/csi";
