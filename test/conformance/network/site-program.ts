// site-program.ts CERTIFICATE KEY. Serves HTTP on 80 to 82 and HTTPS on 443 to 445: a page at /page, else what was asked.
import * as http from "node:http";
import * as https from "node:https";

const [cert, key] = process.argv.slice(1);

function answer({ method, url, socket }, response) {
  if (url === "/page") response.setHeader("content-type", "text/html; charset=utf-8").end('<a href="/next">next</a>');
  else response.setHeader("content-type", "text/plain").end(`${socket.localPort} ${method} ${url}`);
}

for (const port of [443, 444, 445]) https.createServer({ cert, key }, answer).listen(port);
for (const port of [82, 81, 80]) http.createServer(answer).listen(port);
