import type { Resource } from "../../../api/object.ts";
import type { User } from "../../../api/user.ts";
import type { Cluster } from "../cluster.ts";
import type { ResourceAccess } from "./authorizer.ts";

type Question = Pick<Resource, "group" | "plural"> & Pick<ResourceAccess, "verb"> & Partial<ResourceAccess>;

/** For a right that a request needs beyond its own verb, such as `bind` or `approve`. */
export async function mayAlso(cluster: Cluster, user: User, question: Question): Promise<boolean> {
  const { verb, group, plural, version = "*", subresource = "", namespace = "", name = "" } = question;
  const { verdict } = await cluster.authorize(user, { verb, group, version, plural, subresource, namespace, name });
  return verdict === "allow";
}
