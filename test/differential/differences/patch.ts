import type { Difference } from "../support/compare.ts";

export const differences: Difference[] = [
  {
    // Upstream answers 200, having skipped the operation or wrapped the number round to another.
    name: "A patch that replaces the object by a scalar, or applies a number out of range, is refused",
    excuses: (upstream, { outcome, message = "" }) =>
      upstream.outcome.code === 200 &&
      outcome.code >= 400 &&
      /the whole document must be an object|the applied object cannot be read: \S+ must be a 32-bit integer/.test(
        message,
      ),
  },
  {
    // Upstream splits the owner's entry into two of one name, and the next write forgets the one with the replicas.
    name: "A write to scale that changes nothing leaves managedFields alone",
    excuses({ outcome: { body } }) {
      const entries = body?.kind === "Deployment" ? (body.metadata.managedFields ?? []) : [];
      const split = entries.find(({ operation, time, subresource }) => operation === "Update" && !time && !subresource);
      const rest = entries.find(
        (entry) => entry !== split && entry.manager === split?.manager && entry.fieldsV1["f:spec"],
      );
      if (rest === undefined) return;
      Object.assign(rest.fieldsV1["f:spec"], split.fieldsV1["f:spec"]);
      entries.splice(entries.indexOf(split), 1);
    },
  },
];
