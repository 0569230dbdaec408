/** On an EndpointSlice: the Service of its namespace that it belongs to. */
export const SERVICE_NAME_LABEL = "kubernetes.io/service-name";
