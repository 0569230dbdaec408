import { conforms } from "../support/conforms.ts";
import { expectInitialization, HELD_BACK, untilIncomplete } from "./init-containers.ts";
import { ended, removePod } from "./parts.ts";

const DONE = { ...ended(0), ready: true, restartCount: 0 };

conforms("26374a", "a pod that never restarts runs its init containers in turn, and succeeds", (t) =>
  expectInitialization(t, "Never", ["true", "true", "true"], {
    phase: "Succeeded",
    Initialized: "True",
    initContainerStatuses: [DONE, DONE],
    containerStatuses: [{ ...ended(0), restartCount: 0 }],
  }),
);

conforms("93c7ee", "a pod that always restarts runs its init containers once, and stays up", (t) =>
  expectInitialization(t, "Always", ["true", "true", ""], {
    phase: "Running",
    Initialized: "True",
    initContainerStatuses: [DONE, DONE],
    containerStatuses: [{ state: { running: {} } }],
  }),
);

conforms("33aa13", "a pod that never restarts fails with its init container, and the rest go on waiting", async (t) => {
  await expectInitialization(t, "Never", ["true", "exit 4", "true"], {
    phase: "Failed",
    initContainerStatuses: [DONE, { ...ended(4), ready: false, restartCount: 0 }],
    containerStatuses: [HELD_BACK],
  });
  await untilIncomplete(t, "second");
  await removePod(t, "prepared");
});
