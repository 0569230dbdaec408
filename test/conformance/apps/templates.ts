import { patchStrategically } from "../node/parts.ts";

export const imageOf = ({ spec }) => spec.containers[0].image;
export const revisionHashOf = ({ metadata }) => metadata.labels["controller-revision-hash"];
export const uidsOf = (objects) => objects.map(({ metadata }) => metadata.uid);

export function setImage(t, resource, name, image) {
  const template = { spec: { containers: [{ name: "main", image }] } };
  return patchStrategically(t, resource, name, { spec: { template } });
}
