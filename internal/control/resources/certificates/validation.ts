import { type FieldError, forbidden, invalid, required, tooLong } from "../../../api/field-error.ts";
import type {
  CertificateSigningRequestCondition as Condition,
  CertificateSigningRequestSpec as Spec,
  CertificateSigningRequestStatus as Status,
} from "../../../api/generated/certificates-v1.ts";
import { dnsLabelErrors, dnsSubdomainErrors } from "../../../api/names.ts";
import { structOf } from "../../../api/schema.ts";
import { checkEach, checkName, checkOneOf, uniqueness } from "../validation/basics.ts";
import { present, requiredOneOf, when } from "../validation/combinators.ts";
import { checkAgainstOld, lateRule } from "../validation/late-rules.ts";
import { certificateProblem, requestProblem } from "./pem.ts";

export const VERDICTS = ["Approved", "Denied"];
const FINAL_CONDITIONS = [...VERDICTS, "Failed"];
const CONDITIONS = "status.conditions";
const MIN_EXPIRATION_SECONDS = 600;
const MAX_DOMAIN_BYTES = 253;
const MAX_SIGNER_BYTES = 571;

export async function checkRequestSpec({
  request,
  usages,
  signerName,
  expirationSeconds,
}: Spec): Promise<FieldError[]> {
  const problem = await requestProblem(request ?? "");
  const knownUsages = structOf("certificates.v1.CertificateSigningRequestSpec").properties.get("usages")?.facts.enum;
  return [
    ...(problem === undefined ? [] : [invalid("spec.request", undefined, problem)]),
    ...present("spec.usages", usages),
    ...checkEach("spec.usages", usages, (path, usage) => checkOneOf(path, usage, knownUsages ?? [])),
    ...checkEach("spec.usages", usages, uniqueness()),
    ...checkSignerName("spec.signerName", signerName),
    ...when(
      (expirationSeconds ?? Infinity) < MIN_EXPIRATION_SECONDS,
      invalid("spec.expirationSeconds", expirationSeconds, `must be at least ${MIN_EXPIRATION_SECONDS}`),
    ),
  ];
}

function checkSignerName(path: string, name: string): FieldError[] {
  if (name === "") return [required(path)];
  if (name === "kubernetes.io/legacy-unknown") return [invalid(path, name, "this signer is retired: name another")];
  const [domain = "", rest, ...more] = name.split("/");
  const malformed = invalid(path, name, "must be a domain and a path, as in 'example.com/signer-name'");
  if (rest === undefined || more.length > 0) return [malformed];
  return [
    ...when(Buffer.byteLength(domain) > MAX_DOMAIN_BYTES, tooLong(path, MAX_DOMAIN_BYTES)),
    ...when(!domain.includes("."), malformed),
    ...checkName(path, name, () => [
      ...new Set([...domain.split(".").flatMap(dnsLabelErrors), ...rest.split(".").flatMap(dnsSubdomainErrors)]),
    ]),
    ...when(Buffer.byteLength(name) > MAX_SIGNER_BYTES, tooLong(path, MAX_SIGNER_BYTES)),
  ];
}

/** What `approval` may do: any change to the conditions but taking back a final one. */
export function checkConditionsUpdate(status: Status, old: Status): FieldError[] {
  const removed = FINAL_CONDITIONS.filter((type) => ofType(status, type).length < ofType(old, type).length);
  return [
    ...checkAgainstOld(status.conditions ?? [], old.conditions ?? [], checkRequestConditions),
    ...removed.map((type) => forbidden(CONDITIONS, `updates may not remove a condition of type "${type}"`)),
  ];
}

/** What `status` may do: add the certificate once, and change conditions other than the verdict. */
export function checkStatusUpdate(status: Status, old: Status): FieldError[] {
  const added = VERDICTS.filter((type) => ofType(status, type).length > ofType(old, type).length);
  return [
    ...checkConditionsUpdate(status, old),
    ...added.map((type) => forbidden(CONDITIONS, `only the approval subresource may add the condition "${type}"`)),
    ...checkCertificateUpdate("status.certificate", status.certificate, old.certificate),
  ];
}

export function ofType({ conditions = [] }: Status, type: string): Condition[] {
  return conditions.filter((condition) => condition.type === type);
}

function checkCertificateUpdate(path: string, certificate: string | undefined, old: string | undefined): FieldError[] {
  if (certificate === old) return [];
  const problem = certificate && certificateProblem(certificate);
  return [
    ...(problem ? [invalid(path, undefined, problem)] : []),
    ...when(old !== undefined, forbidden(path, "updates may not modify existing certificate content")),
  ];
}

function checkRequestConditions(conditions: Condition[]): FieldError[] {
  const unique = uniqueness();
  const verdicts = new Set<string>();
  return checkEach(CONDITIONS, conditions, (path, { type, status }) => {
    const clashes = VERDICTS.includes(type) && verdicts.add(type).size > 1;
    const statuses = FINAL_CONDITIONS.includes(type) ? ["True"] : ["False", "True", "Unknown"];
    const why = "Approved and Denied conditions are mutually exclusive";
    return [
      ...lateRule("empty type", present(`${path}.type`, type)),
      ...requiredOneOf(...statuses)(`${path}.status`, status),
      ...lateRule("two verdicts", when(clashes, invalid(CONDITIONS, type, why))),
      ...lateRule("repeated type", unique(`${path}.type`, type)),
    ];
  });
}
