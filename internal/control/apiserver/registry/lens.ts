import { conform } from "../../../api/codec/conform.ts";
import { clone, deepFreeze } from "../../../api/json.ts";
import { apiVersionOf, type KubeObject } from "../../../api/object.ts";
import { structForResource } from "../../../api/schema.ts";
import { invalidError } from "../../../api/status.ts";
import { toManagedFields } from "../fields/managers.ts";
import { managersFromView, managersOfView } from "../fields/view.ts";
import type { Presentation } from "../request.ts";
import { withoutManagers } from "./ownership.ts";
import type { Scope } from "./scope.ts";
import type { Shape } from "./served-kind.ts";
import type { UpdateRules, ViewSubresource } from "./strategy.ts";

/** How a URL shows a stored object, and what an update through it may change: the object, its `status`, its `scale`. */
export interface Lens {
  shape: Shape;
  rules: UpdateRules<KubeObject>;
  presentation: Presentation;
  /** Set where the URL shows another kind. */
  view?: ViewSubresource<KubeObject>;
  show(object: KubeObject): KubeObject;
  /** As `show`, with the managers of what is shown. */
  showForEdit(object: KubeObject): KubeObject;
  /** The whole object that results when what was shown of `old` becomes `shown`. */
  merge(old: KubeObject, shown: KubeObject): KubeObject;
}

export function lensOf(scope: Scope): Lens {
  const { kind } = scope;
  const subresource = scope.subresource === "" ? undefined : kind.strategy.subresources?.[scope.subresource];
  if (subresource?.type === "view") return viewLens(scope, subresource);
  return {
    shape: kind,
    rules: subresource?.type === "part" ? subresource : kind.strategy,
    presentation: kind.strategy,
    show: (object) => object,
    showForEdit: (object) => object,
    merge: (_old, shown) => shown,
  };
}

/** The kind that the request's subresource takes and gives. */
export function subresourceShape({ kind: { facts }, subresource }: Scope): Shape {
  const {
    group = facts.group,
    version = facts.version,
    kind = facts.kind,
  } = facts.subresources.find(({ name }) => name === subresource) ?? {};
  const resource = { group, version, kind };
  return { resource, struct: structForResource(resource) };
}

function viewLens(scope: Scope, view: ViewSubresource<KubeObject>): Lens {
  const shape = subresourceShape(scope);
  const typeMeta = { kind: shape.resource.kind, apiVersion: apiVersionOf(shape.resource) };
  const canonical = (shown: KubeObject): KubeObject => deepFreeze(conform(shape.struct, { ...typeMeta, ...shown }));
  const mapping = {
    objectVersion: scope.kind.typeMeta.apiVersion,
    viewVersion: typeMeta.apiVersion,
    fieldPaths: view.fieldPaths,
  };
  return {
    shape,
    view,
    rules: scope.kind.strategy,
    presentation: view,
    show: (object) => canonical(view.read(object)),
    showForEdit(object) {
      const shown = canonical(view.readForEdit?.(object) ?? view.read(object));
      const managedFields = toManagedFields(managersOfView(mapping, object.metadata.managedFields ?? []));
      return deepFreeze({ ...shown, metadata: { ...shown.metadata, managedFields } });
    },
    merge(old, shown) {
      const errors = view.validate(shown);
      if (errors.length > 0) throw invalidError(shape.resource, scope.name, errors);
      const object = clone(withoutManagers(old));
      const managers = managersFromView(mapping, old.metadata.managedFields ?? [], shown.metadata.managedFields ?? []);
      object.metadata.managedFields = toManagedFields(managers);
      view.write(object, shown);
      object.metadata.resourceVersion = shown.metadata.resourceVersion;
      return object;
    },
  };
}
