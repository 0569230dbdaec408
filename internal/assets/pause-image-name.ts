/** The image that holds a pod's namespaces open. It ships inside the executable, so no registry has it. */
export const PAUSE_IMAGE_NAME = "proa.local/pause:1";
