import type { Pod } from "../../../api/generated/core-v1.ts";
import type { Backoff } from "../../../clock/clock.ts";
import { messageOf } from "../../../errors/inspect.ts";
import type { Image, PullImageRequest } from "../../../grpc/generated/cri.ts";
import type { Init } from "../../../grpc/schema.ts";
import type { PodContext } from "../pods/context.ts";
import type { Member } from "../pods/state.ts";
import { causeOf, Setback } from "../pods/tasks.ts";
import { type Credential, credentialsFor } from "./credentials.ts";
import { type ImageReference, parseImageReference } from "./reference.ts";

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
  const startedMs = clock.monotonicMs();
  try {
    const request = { image: { image: reference.tagged, userSpecifiedImage: name } };
    const pulled = await inspect(await pull(context, request, await readCredentials(context, pod, reference), signal));
    if (pulled === undefined) throw new Error("it was removed as soon as it arrived");
    const seconds = ((clock.monotonicMs() - startedMs) / 1000).toFixed(3);
    report(
      "Normal",
      "Pulled",
      `Successfully pulled image "${name}" in ${seconds}s. Image size: ${pulled.size} bytes.`,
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
  for (const auth of logins.length > 0 ? logins : [undefined]) {
    try {
      return (await runtime.cri.pullImage({ ...request, auth }, { signal, timeoutMs: Number.POSITIVE_INFINITY }))
        .imageRef;
    } catch (error) {
      failures.add(causeOf(error));
    }
  }
  throw new Error([...failures].join("; "));
}

async function readCredentials(
  { objects, report }: PodContext,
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
  return credentialsFor(
    image,
    secrets.flatMap((secret) => secret ?? []),
  );
}
