// Answers each of gRPC's health checks on a port with SERVING, and prints the call's path: PORT.
import { createServer } from "node:http2";

// Not compressed, two bytes long, and the first field is 1.
const SERVING = Buffer.from([0, 0, 0, 0, 2, 8, 1]);

createServer((request, response) => {
  request.resume().on("end", () => {
    console.log(request.url);
    response.setHeader("content-type", "application/grpc");
    response.addTrailers({ "grpc-status": "0" });
    response.end(SERVING);
  });
}).listen(Number(process.argv[1]));
