import { expect } from "vitest";

const describeBriefly = ({ type, object }) => `${type} ${object.metadata.name}`;

/** Watches until `stop`, or the end of the test. `until` waits for exactly these events, as `describe` puts them. */
export function watchOf(t, resource, options, describe = describeBriefly) {
  const stopping = new AbortController();
  const events = [];
  const { namespace } = t.keyOf(resource);
  let failure: unknown;
  const watching = t.client
    .watch(resource, { namespace, ...options, signal: stopping.signal }, (event) => events.push(event))
    .catch((error) => {
      failure = error;
    });
  const stop = () => {
    stopping.abort();
    return watching;
  };
  t.defer(stop);
  const until = async (expected) => {
    await t.eventually(() => failure ?? expect(events.length).toBeGreaterThanOrEqual(expected.length));
    expect(failure).toBeUndefined();
    expect(events.map(describe)).toEqual(expected);
  };
  return { events, stop, until };
}

/** The version from which a watch sees all that comes next. */
export async function currentVersion(t, resource) {
  const { namespace } = t.keyOf(resource);
  return (await t.client.list(resource, { namespace })).metadata.resourceVersion;
}
