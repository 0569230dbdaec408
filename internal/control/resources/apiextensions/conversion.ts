import { type FieldError, forbidden, invalid, required } from "../../../api/field-error.ts";
import type { CustomResourceDefinitionSpec, WebhookConversion } from "../../../api/generated/apiextensions-v1.ts";
import { parseCertificates } from "../../../pki/credential.ts";
import { checkClientConfig } from "../admission-registration/client-config.ts";
import { checkReviewVersions } from "../admission-registration/webhooks.ts";
import { requiredOneOf, when } from "../validation/combinators.ts";
import { lateRule } from "../validation/late-rules.ts";

// Errors name the fields as they are stored, as upstream's do.
const CLIENT = "spec.conversion.webhookClientConfig";
const REVIEW_VERSIONS = "spec.conversion.conversionReviewVersions";
const STRATEGY = "spec.conversion.strategy";

export function checkConversion(spec: CustomResourceDefinitionSpec, isEstablished: boolean): FieldError[] {
  const { strategy = "None", webhook = {} } = spec.conversion ?? {};
  const why = "needs the strategy Webhook";
  return [
    ...requiredOneOf("None", "Webhook")(STRATEGY, strategy),
    ...when(
      strategy !== "None" && spec.preserveUnknownFields,
      invalid(STRATEGY, strategy, "must be None if spec.preserveUnknownFields is true"),
    ),
    ...(strategy === "Webhook"
      ? [...checkClient(webhook, isEstablished), ...checkReviews(webhook.conversionReviewVersions ?? [])]
      : [
          ...when(webhook.clientConfig, forbidden(CLIENT, why)),
          ...when(webhook.conversionReviewVersions, forbidden(REVIEW_VERSIONS, why)),
        ]),
  ];
}

/** Charts install a placeholder for the CA and inject it later, so it is checked only once it can be in use. */
function checkClient({ clientConfig }: WebhookConversion, isEstablished: boolean): FieldError[] {
  if (clientConfig === undefined) return [required(CLIENT, "the strategy Webhook needs webhook.clientConfig")];
  const { caBundle } = clientConfig;
  const isUnreadable = isEstablished && caBundle !== undefined && parseCertificates(atob(caBundle)).length === 0;
  const unreadable = invalid(`${CLIENT}.caBundle`, undefined, "must hold certificates in PEM");
  return [...checkClientConfig(CLIENT, clientConfig), ...lateRule("readable CA", when(isUnreadable, unreadable))];
}

function checkReviews(versions: string[]): FieldError[] {
  const errors = checkReviewVersions(REVIEW_VERSIONS, versions, false);
  const isOnlyUnknown = checkReviewVersions(REVIEW_VERSIONS, versions, true).length === 0;
  return isOnlyUnknown ? lateRule("known reviews", errors) : errors;
}
