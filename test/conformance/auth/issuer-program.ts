// Checks the token at /token/jwt against the keys that its issuer publishes, and prints what it found.
import { createPublicKey, verify } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { get } from "node:https";
import { text } from "node:stream/consumers";

const ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";

async function read(url) {
  const headers = { authorization: `Bearer ${readFileSync(`${ACCOUNT}/token`)}` };
  const [response] = await once(get(url, { headers, ca: readFileSync(`${ACCOUNT}/ca.crt`) }), "response");
  const body = await text(response);
  if (response.statusCode !== 200) throw new Error(`${url}: ${body}`);
  return JSON.parse(body);
}

const parts = readFileSync("/token/jwt", "utf8").split(".");
const [header, claims] = parts.slice(0, 2).map((part) => JSON.parse(Buffer.from(part, "base64url")));
const configuration = await read(`${claims.iss}/.well-known/openid-configuration`);
const { keys } = await read(configuration.jwks_uri);
const jwk = keys.find(({ kid }) => kid === header.kid);
const key = { key: createPublicKey({ key: jwk, format: "jwk" }), dsaEncoding: "ieee-p1363" };
const signed = Buffer.from(`${parts[0]}.${parts[1]}`);
const isSigned = verify(`sha${header.alg.slice(2)}`, signed, key, Buffer.from(parts[2], "base64url"));
console.log(JSON.stringify({ header, claims, configuration, isSigned }));
