import { apiVersionOf } from "../../../internal/api/object.ts";

const labels = { app: "web" };

export const inPod = (spec) => ({ spec: { template: { spec } } });
export const inContainer = (fields) => inPod({ containers: [{ name: "a", ...fields }] });

export function deploymentOf(podSpec = { containers: [{ name: "a", image: "a:1" }] }, spec = {}) {
  return { spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: podSpec }, ...spec } };
}

export const RICH_DEPLOYMENT = {
  metadata: { labels: { a: "1", "b/c": "2" }, finalizers: ["x.io/a", "x.io/b", "x.io/c"] },
  ...deploymentOf({
    containers: [
      {
        name: "a",
        image: "a:1",
        args: ["1", "2", "3"],
        env: ["A", "B", "A", "C"].map((name, index) => ({ name, value: String(index) })),
        ports: [{ containerPort: 53 }, { containerPort: 53, protocol: "UDP" }, { containerPort: 80 }],
      },
      { name: "b", image: "b:1" },
      { name: "c", image: "c:1" },
    ],
    volumes: [{ name: "a", emptyDir: {} }],
    tolerations: [{ key: "a" }],
  }),
};

/** The object with what an apply must state. */
export function whole(resource, name, { metadata, ...rest } = {}) {
  return { apiVersion: apiVersionOf(resource), kind: resource.kind, metadata: { name, ...metadata }, ...rest };
}

const CONFLICT = /Apply failed.*|\.\S+: field not declared in schema|duplicate entries for key.*/s;

/** `target` is a name, or a name and a subresource. `manager` may go on with more of the query. */
export function apply(api, resource, target, manager, object, options?) {
  const body = typeof object === "string" ? object : whole(resource, target.split("/")[0], object);
  return api.patch(api.path(resource, `${target}?fieldManager=${manager}`), "apply", body, {
    message: CONFLICT,
    ...options,
  });
}
