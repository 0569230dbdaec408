import { apiVersionOf, oldestFirst } from "../../../api/object.ts";
import { ignoring } from "../../../api/status.ts";
import { type Context, Obstacle } from "../context.ts";
import { CLASS_NAME, PROVISIONER } from "../names.ts";
import { SNAPSHOT_CLASSES, type SnapshotClass } from "./kinds.ts";

// Each driver has a default of its own.
const DEFAULT_ANNOTATION = "snapshot.storage.kubernetes.io/is-default-class";

export async function ensureSnapshotClass({ client, signal }: Context, classes: SnapshotClass[]): Promise<void> {
  if (classes.some(({ driver }) => driver === PROVISIONER)) return;
  const snapshotClass = {
    apiVersion: apiVersionOf(SNAPSHOT_CLASSES),
    kind: SNAPSHOT_CLASSES.kind,
    metadata: { name: CLASS_NAME, annotations: { [DEFAULT_ANNOTATION]: "true" } },
    driver: PROVISIONER,
    deletionPolicy: "Delete",
  } as const;
  await ignoring("AlreadyExists", client.create(SNAPSHOT_CLASSES, snapshotClass, { signal }));
}

/** The class of that name, or without one local-path's newest default. */
export function chooseClass(classes: SnapshotClass[], name: string | undefined): SnapshotClass {
  const isDefault = ({ driver, metadata }: SnapshotClass): boolean =>
    driver === PROVISIONER && metadata.annotations?.[DEFAULT_ANNOTATION] === "true";
  const chosen = name ? classNamed(classes, name) : classes.filter(isDefault).sort(oldestFirst).at(-1);
  if (chosen?.driver === PROVISIONER) return chosen;
  const problem = name
    ? `the VolumeSnapshotClass ${name} is ${chosen ? "another driver's" : "missing"}`
    : "no VolumeSnapshotClass is the default";
  throw new Obstacle(`${problem}: name one whose driver is ${PROVISIONER}`);
}

export function classNamed(classes: SnapshotClass[], name: string | undefined): SnapshotClass | undefined {
  return classes.find(({ metadata }) => metadata.name === name);
}

export function readParameters(snapshotClass: SnapshotClass | undefined): { allowChanges: boolean } {
  const { allowChanges = "false", ...others } = snapshotClass?.parameters ?? {};
  const [unknown] = Object.keys(others);
  if (unknown !== undefined)
    throw new Obstacle(`the class's parameter ${unknown} is not supported: only allowChanges is`);
  if (!["true", "false"].includes(allowChanges)) throw new Obstacle("the class's allowChanges must be true or false");
  return { allowChanges: allowChanges === "true" };
}
