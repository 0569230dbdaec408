import type { PodTemplateSpec } from "../../../api/generated/core-v1.ts";
import type { LabelSelector } from "../../../api/generated/meta-v1.ts";
import { formatSelector } from "../../../api/labels.ts";
import type { Column } from "../../apiserver/registry/strategy.ts";
import { orNone } from "../tables/common.ts";

export function countColumn<T>(name: string, description: string, count: (object: T) => number | undefined): Column<T> {
  return { name, type: "integer", description, cell: (object) => count(object) ?? 0 };
}

/** A count in a column that upstream declares as text. */
export function untypedCountColumn<T>(...column: Parameters<typeof countColumn<T>>): Column<T> {
  return { ...countColumn(...column), type: "string" };
}

export const readyOfDesiredColumn: Column<{ spec: { replicas?: number }; status: { readyReplicas?: number } }> = {
  name: "Ready",
  description: "Pods that are ready, out of those that there should be.",
  cell: ({ spec, status }) => `${status.readyReplicas ?? 0}/${spec.replicas}`,
};

export function containerColumns<T>(templateOf: (object: T) => PodTemplateSpec | undefined, wide = true): Column<T>[] {
  const list = (object: T, field: "name" | "image") =>
    (templateOf(object)?.spec.containers ?? []).map((it) => it[field]);
  return [
    { name: "Containers", wide, description: "Its pods' containers.", cell: (it) => list(it, "name").join(",") },
    { name: "Images", wide, description: "Those containers' images.", cell: (it) => list(it, "image").join(",") },
  ];
}

export function selectorColumn<T>(selectorOf: (object: T) => LabelSelector | undefined | null): Column<T> {
  const cell = (object: T) => orNone(formatSelector(selectorOf(object) ?? {}));
  return { name: "Selector", wide: true, description: "The labels of its pods.", cell };
}

interface Selecting {
  spec: { selector?: LabelSelector | null; template: PodTemplateSpec };
}

export const templateAndSelectorColumns: Column<Selecting>[] = [
  ...containerColumns<Selecting>(({ spec }) => spec.template),
  selectorColumn(({ spec }) => spec.selector),
];

interface Replicated {
  spec: { replicas?: number };
  status: { replicas: number; readyReplicas?: number };
}

export const replicaColumns: Column<Replicated>[] = [
  countColumn("Desired", "How many pods there should be.", ({ spec }) => spec.replicas),
  countColumn("Current", "How many pods there are.", ({ status }) => status.replicas),
  countColumn("Ready", "How many pods are ready.", ({ status }) => status.readyReplicas),
];
