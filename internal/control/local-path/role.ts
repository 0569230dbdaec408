import type { PolicyRule } from "../../api/generated/rbac-v1.ts";
import { LOCAL_PATH_ROUTE, LOCAL_PATH_USER } from "../../api/local-path.ts";
import { CLASS_NAME, SNAPSHOT_GROUP } from "./names.ts";

/** All that the provisioner may do. It can read no Secret, run no pod, and ask a kubelet for nothing but directories. */
export const LOCAL_PATH_ROLE = {
  metadata: { name: "proa:local-path-provisioner" },
  subject: { kind: "User", apiGroup: "rbac.authorization.k8s.io", name: LOCAL_PATH_USER } as const,
  rules: [
    rule("get list watch create patch delete", "", "persistentvolumes"),
    rule("get list watch patch", "", "persistentvolumeclaims"),
    rule("patch", "", "persistentvolumeclaims/status"),
    rule("get", "", "nodes"),
    rule("create", "", `nodes/${LOCAL_PATH_ROUTE}`),
    rule("create patch", "", "events"),
    rule("list watch create", "storage.k8s.io", "storageclasses"),
    { ...rule("delete", "storage.k8s.io", "storageclasses"), resourceNames: [CLASS_NAME] },
    rule("list watch", "apiextensions.k8s.io", "customresourcedefinitions"),
    rule("get list watch patch", SNAPSHOT_GROUP, "volumesnapshots"),
    rule("get list watch create patch delete", SNAPSHOT_GROUP, "volumesnapshotcontents"),
    rule("patch", SNAPSHOT_GROUP, "volumesnapshots/status volumesnapshotcontents/status"),
    rule("list watch create", SNAPSHOT_GROUP, "volumesnapshotclasses"),
  ],
};

function rule(verbs: string, group: string, resources: string): PolicyRule {
  return { verbs: verbs.split(" "), apiGroups: [group], resources: resources.split(" ") };
}
