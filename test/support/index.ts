export { BUSYBOX_IMAGE, NEXT_BUSYBOX_IMAGE } from "../../images/busybox.ts";
export { openNetwork } from "../../internal/sandbox/network.ts";
export { waitFor } from "../../internal/sandbox/wait.ts";
export { fullRun } from "./full-run.ts";
export { prepareProa, proaPath, startProa } from "./proa.ts";
export { checkout, toolPath, toolsFolder } from "./tools.ts";
export { prepareUpstream, startUpstream } from "./upstream.ts";
export { SWAP_DEVICE } from "./vm/qemu.ts";
export { openVirtualMachine } from "./vm/virtual-machine.ts";
