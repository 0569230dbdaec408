import type { Resource } from "../../../internal/api/object.ts";
import type { Api, CallOptions } from "./api.ts";

/** The objects that a kind's cases are generated from. Upstream must accept each. */
export interface Seeds {
  resource: Resource;
  /**
   * `minimal`, and full ones that between them set every field, status too. Without `apiVersion` and `kind`. One
   * without a name gets one; `$NAMESPACE` in any text stands for the namespace.
   */
  objects: { minimal: object } & Record<string, object>;
  /** Fields whose rules another kind's cases cover, such as a pod template's spec: few of their cases are run. */
  sampled?: string[];
  /** Fields that are left alone, because upstream's answers there are not repeatable. Say why. */
  unstable?: string[];
  /** Makes what the objects refer to. */
  prepare?(api: Api): Promise<unknown>;
  /** Waits for what the server itself does to a new object, or hides it. */
  settle?(api: Api, path: string): Promise<unknown>;
  mask?: CallOptions["mask"];
}

export const ALL_SEEDS: Seeds[] = Object.values(
  import.meta.glob("../seeds/*.ts", { eager: true, import: "seeds" }),
).flat();
