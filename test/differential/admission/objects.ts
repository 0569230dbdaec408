/** A pod with a container for each of these sets of resources, and likewise init containers. */
export function podOf(sizes, initSizes = [], spec = {}) {
  const containersOf = (prefix, all) =>
    all.map(({ restartPolicy, ...resources }, index) => ({
      name: prefix + index,
      image: "app",
      restartPolicy,
      resources,
    }));
  const initContainers = initSizes.length > 0 ? containersOf("i", initSizes) : undefined;
  return { spec: { containers: containersOf("c", sizes), initContainers, ...spec } };
}

export function claimOf(storage, spec = {}) {
  return { spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage } }, ...spec } };
}
