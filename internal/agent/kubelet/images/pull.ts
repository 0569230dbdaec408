import type { Pod } from "../../../api/generated/core-v1.ts";
import type { Backoff } from "../../../clock/clock.ts";
import { messageOf } from "../../../errors/inspect.ts";
import type { Image, PullImageRequest } from "../../../grpc/generated/cri.ts";
import type { Init } from "../../../grpc/schema.ts";
import { type ImageReference, parseImageReference } from "../../runtime/image-reference.ts";
import type { PodContext } from "../pods/context.ts";
import type { Member } from "../pods/state.ts";
import { causeOf, Setback } from "../pods/tasks.ts";
import { type Credential, credentialsFor, readNodeCredentials } from "./credentials.ts";

const PULL_BACKOFF: Backoff = { initialMs: 10_000, maxMs: 300_000 };

/** The container's image, pulled if its policy says so. Throws a `Setback` with the reason that kubectl shows. */
export async function ensureImage(context: PodContext, pod: Pod, member: Member, signal: AbortSignal): Promise<Image> {
  const { runtime, clock, report } = context;
  const { image: name = "", imagePullPolicy } = member.container;
  const reference = parseImageReference(name);
  if (reference === undefined)
    throw new Setback("InvalidImageName", `"${name}" is not a valid image name`, PULL_BACKOFF);
  const inspect = async (image: string): Promise<Image | undefined> => {
    const answer = await runtime.cri.imageStatus({ image: { image } }, { signal }).catch((error: unknown) => {
      throw new Setback("ImageInspectError", `Failed to inspect image "${name}": ${messageOf(error)}`);
    });
    return answer.image;
  };

  const present = imagePullPolicy === "Always" ? undefined : await inspect(reference.tagged);
  if (present !== undefined) {
    report("Normal", "Pulled", `Container image "${name}" already present on machine`, member);
    return present;
  }
  if (imagePullPolicy === "Never") {
    throw new Setback("ErrImageNeverPull", `Container image "${name}" is not present with pull policy of Never`);
  }
  report("Normal", "Pulling", `Pulling image "${name}"`, member);
  const askedMs = clock.monotonicMs();
  const since = (startMs: number): string => `${((clock.monotonicMs() - startMs) / 1000).toFixed(3)}s`;
  try {
    const request = { image: { image: reference.tagged, userSpecifiedImage: name } };
    const logins = await readCredentials(context, pod, reference);
    let startedMs = askedMs;
    const id = await runtime.pulls.take(() => {
      startedMs = clock.monotonicMs();
      return pull(context, request, logins, signal);
    }, signal);
    const pulled = await inspect(id);
    if (pulled === undefined) throw new Error("it was removed as soon as it arrived");
    const took = `in ${since(startedMs)} (${since(askedMs)} including waiting)`;
    report(
      "Normal",
      "Pulled",
      `Successfully pulled image "${name}" ${took}. Image size: ${pulled.size} bytes.`,
      member,
    );
    return pulled;
  } catch (error) {
    throw new Setback("ErrImagePull", `Failed to pull image "${name}": ${messageOf(error)}`, PULL_BACKOFF);
  }
}

async function pull(
  { runtime }: PodContext,
  request: Init<PullImageRequest>,
  logins: Credential[],
  signal: AbortSignal,
): Promise<string> {
  const failures = new Set<string>();
  // With no login of ours, containerd uses those of registries.yaml.
  for (const auth of logins.length > 0 ? logins : [undefined]) {
    try {
      return (await runtime.cri.pullImage({ ...request, auth }, { signal, timeoutMs: Number.POSITIVE_INFINITY }))
        .imageRef;
    } catch (error) {
      signal.throwIfAborted();
      failures.add(causeOf(error));
    }
  }
  throw new Error([...failures].join("; "));
}

async function readCredentials(
  { objects, report, log }: PodContext,
  { spec }: Pod,
  image: ImageReference,
): Promise<Credential[]> {
  const names = (spec.imagePullSecrets ?? []).flatMap(({ name }) => name || []);
  const secrets = await Promise.all(names.map((name) => objects.secret(name).catch(() => undefined)));
  const missing = names.filter((_, index) => secrets[index] === undefined);
  if (missing.length > 0) {
    report(
      "Warning",
      "FailedToRetrieveImagePullSecret",
      `Pulling without the secrets that cannot be read: ${missing.join(", ")}`,
    );
  }
  const own = credentialsFor(
    image,
    secrets.flatMap((secret) => secret ?? []),
  );
  return [...own, ...(await readNodeCredentials(image, log))];
}
