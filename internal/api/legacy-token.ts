/** What the API server and the controllers agree on about service-account tokens that are kept in Secrets. */

export const TOKEN_SECRET_TYPE = "kubernetes.io/service-account-token";
export const ACCOUNT_NAME_ANNOTATION = "kubernetes.io/service-account.name";
export const ACCOUNT_UID_ANNOTATION = "kubernetes.io/service-account.uid";
export const LEGACY_ISSUER = "kubernetes/serviceaccount";
export const LAST_USED_LABEL = "kubernetes.io/legacy-token-last-used";
export const INVALID_SINCE_LABEL = "kubernetes.io/legacy-token-invalid-since";
/** The ConfigMap in kube-system that says since when their use has been recorded. */
export const TRACKING_CONFIG_MAP = "kube-apiserver-legacy-service-account-token-tracking";
