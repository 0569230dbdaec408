import { X509Certificate } from "node:crypto";
import type { DetailedPeerCertificate } from "node:tls";

const MAX_DEPTH = 8;

/** The certificate that a peer has shown, and its issuers. */
export function chainOf(peer: DetailedPeerCertificate): X509Certificate[] {
  const chain: X509Certificate[] = [];
  let link: DetailedPeerCertificate | undefined = peer;
  while (link?.raw !== undefined && chain.length < MAX_DEPTH) {
    chain.push(new X509Certificate(link.raw));
    link = link.issuerCertificate === link ? undefined : link.issuerCertificate;
  }
  return chain;
}

/** Whether signatures lead from the first certificate to one of these CAs. It looks at no date. */
export function leadsTo(chain: readonly X509Certificate[], authorities: readonly X509Certificate[]): boolean {
  const [first, ...rest] = chain;
  if (first === undefined) return false;
  const isIssuer = (it: X509Certificate | undefined): boolean =>
    it?.ca === true && first.checkIssued(it) && first.verify(it.publicKey);
  return authorities.some(isIssuer) || (isIssuer(rest[0]) && leadsTo(rest, authorities));
}
